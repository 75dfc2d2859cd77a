"""Components that the chat draws by itself, for render functions and for the model's own layouts."""

from cellside.ui.content import (
    Alert,
    Badge,
    Caption,
    Code,
    Fact,
    Header,
    Icon,
    Image,
    Markdown,
    Progress,
    Text,
)
from cellside.ui.controls import Checkbox, DatePicker, Input, RadioGroup, Select, Slider
from cellside.ui.data import Chart, Table
from cellside.ui.forms import Button, FieldError, Form
from cellside.ui.layout import Box, Card, Carousel, Col, Divider, ListView, ListViewItem, Row, Spacer, Tabs
from cellside.ui.node import Node

COMPONENTS: dict[str, type[Node]] = {
    kind.__name__: kind
    for kind in (
        *(Header, Text, Caption, Markdown, Code, Fact, Badge, Icon, Image, Alert, Progress),
        *(Card, Col, Row, Box, Divider, Spacer, Carousel, Tabs, ListView, ListViewItem),
        *(Table, Chart),
        *(Form, Button, Input, Select, RadioGroup, Checkbox, DatePicker, Slider),
    )
}
"""Every component, by its name on the wire."""

__all__ = [
    "Alert",
    "Badge",
    "Box",
    "Button",
    "Caption",
    "Card",
    "Carousel",
    "Chart",
    "Checkbox",
    "Code",
    "Col",
    "DatePicker",
    "Divider",
    "Fact",
    "FieldError",
    "Form",
    "Header",
    "Icon",
    "Image",
    "Input",
    "ListView",
    "ListViewItem",
    "Markdown",
    "Node",
    "Progress",
    "RadioGroup",
    "Row",
    "Select",
    "Slider",
    "Spacer",
    "Table",
    "Tabs",
    "Text",
]
