from .linking import link as link
from .models import (
    Acknowledgement as Acknowledgement,
    Appointment as Appointment,
    Fate as Fate,
    PostEvent as PostEvent,
    StoredToken as StoredToken,
    Tally as Tally,
    TokenStatus as TokenStatus,
)
from .polling import poll as poll
from .tokens import token_statuses as token_statuses
from .webhooks import receive as receive, settle_events as settle_events
