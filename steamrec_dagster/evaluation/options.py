"""The settings of retuning and of the last gate."""

from pydantic import BaseModel, Field


class EvaluationOptions(BaseModel):
    retune: bool = Field(False, description="Tune and compare every family, however little has changed.")
    retune_after: float = Field(
        0.1, ge=0, description="Every family is tuned again once this share of the log has changed."
    )
    max_lead_drop: float = Field(
        0.5, ge=0, le=1, description="How much of the live version's lead over popularity a model may lose."
    )
