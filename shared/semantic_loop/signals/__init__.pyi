from .briefing import read_briefing as read_briefing, recent_complaints as recent_complaints
from .editing import rollback as rollback, teach as teach
from .models.briefings import Briefing as Briefing, BriefingRequest as BriefingRequest
from .models.edits import (
    ClaimInput as ClaimInput,
    RollbackRequest as RollbackRequest,
    TeachRequest as TeachRequest,
)
from .models.playbook import (
    Hotspot as Hotspot,
    Playbook as Playbook,
    Survey as Survey,
    TribeRecord as TribeRecord,
)
from .models.signals import (
    Backlog as Backlog,
    Ledger as Ledger,
    PlaybookRequest as PlaybookRequest,
    Progress as Progress,
    Reflection as Reflection,
    ReflectRequest as ReflectRequest,
    Signal as Signal,
    SignalInput as SignalInput,
    SignalRequest as SignalRequest,
    SignalResult as SignalResult,
    Tier as Tier,
    TribeState as TribeState,
)
from .playbook import read_playbook as read_playbook
from .reflection import reflect as reflect, reflect_due as reflect_due
from .rules.tribe_state import exploration_width as exploration_width
from .signalling import signal as signal
from .voiding import withdraw_signals as withdraw_signals
