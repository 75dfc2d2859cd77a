"""A small MCP server with an app. mcp.ipynb starts it."""

from pathlib import Path
from typing import Annotated, Literal

from mcp.server.apps import Apps
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.resolve import Elicit, Resolve
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

PAGE = "ui://loans/planner.html"
READ_ONLY = ToolAnnotations(read_only_hint=True)
Years = Annotated[int, Field(ge=1, le=40)]
Percent = Annotated[float, Field(ge=0, le=15)]

apps = Apps()
apps.add_html_resource(PAGE, Path(__file__).with_name("loan_app.html").read_text(encoding="utf-8"))


class Plan(BaseModel):
    amount: float
    years: int
    rate: float
    monthly: float
    owed: list[int]


@apps.tool(resource_uri=PAGE, title="Loan planner", annotations=READ_ONLY)
def plan_loan(amount: float, years: Years = 25, rate: Percent = 4.0) -> Plan:
    """Work out a loan's monthly payment, and what is owed at the start of each year."""
    step, months = rate / 1200, years * 12

    def worth(payments: int) -> float:
        return (1 - (1 + step) ** -payments) / step if step else payments

    monthly = amount / worth(months)
    owed = [round(monthly * worth(left)) for left in range(months, 0, -12)]
    return Plan(amount=amount, years=years, rate=rate, monthly=round(monthly, 2), owed=owed)


@apps.tool(resource_uri=PAGE, visibility=["app"], annotations=READ_ONLY)
def replan(amount: float, years: Years, rate: Percent) -> Plan:
    """For the app's sliders. The model never sees this tool."""
    return plan_loan(amount, years, rate)


server = MCPServer("loans", extensions=[apps])


class Visit(BaseModel):
    name: str = Field(title="Your name")
    day: Literal["Monday", "Wednesday", "Friday"]


def ask_for_visit() -> Elicit[Visit]:
    return Elicit("Who is coming, and when?", Visit)


@server.tool()
def book_adviser(topic: str, visit: Annotated[Visit, Resolve(ask_for_visit)]) -> str:
    """Book a visit to an adviser. This example only pretends to."""
    return f"{visit.name} is booked for {visit.day}, to discuss {topic}."


if __name__ == "__main__":
    server.run()
