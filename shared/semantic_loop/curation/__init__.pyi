from .deleting import delete as delete, drop_stale_models as drop_stale_models
from .detailing import read_item as read_item
from .editing import update as update
from .erasing import erase as erase
from .listing import list_items as list_items, list_tribes as list_tribes
from .models.details import (
    ActivityQuery as ActivityQuery,
    ItemActivity as ItemActivity,
    ItemDetails as ItemDetails,
    ItemPast as ItemPast,
    ItemRequest as ItemRequest,
)
from .models.edits import (
    Deletion as Deletion,
    ErasedPage as ErasedPage,
    EraseRequest as EraseRequest,
    EraseStep as EraseStep,
    Erasing as Erasing,
    Erasure as Erasure,
    ItemUpdate as ItemUpdate,
    Renamed as Renamed,
    RenameRequest as RenameRequest,
    RenameStep as RenameStep,
    RenameVerdict as RenameVerdict,
    Renaming as Renaming,
    UpdatedItem as UpdatedItem,
)
from .models.listings import (
    Found as Found,
    ItemPage as ItemPage,
    ItemQuery as ItemQuery,
    ItemSort as ItemSort,
    ItemStatus as ItemStatus,
    ListedItem as ListedItem,
    PoolSize as PoolSize,
    Selection as Selection,
    TribeSize as TribeSize,
)
from .renaming import rename_tribe as rename_tribe
