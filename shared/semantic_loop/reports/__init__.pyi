from .evaluating import evaluate as evaluate
from .explaining import explain as explain
from .exporting import history as history, history_page as history_page
from .models.activity import Activity as Activity, ActivityRequest as ActivityRequest
from .models.evaluation import (
    Evaluation as Evaluation,
    EvaluationRequest as EvaluationRequest,
    Rule as Rule,
)
from .models.history import (
    HistoryRequest as HistoryRequest,
    LoggedPick as LoggedPick,
    LogQuery as LogQuery,
    Tenure as Tenure,
)
from .models.overview import (
    ExplainedPick as ExplainedPick,
    Overview as Overview,
    OverviewRequest as OverviewRequest,
    PickId as PickId,
)
from .models.report import Report as Report, ReportRequest as ReportRequest
from .overview import read_overview as read_overview
from .reporting import report as report
