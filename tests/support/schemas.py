"""Schemas as the libraries emit them."""

import json
from datetime import date, datetime, time
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

# By version, what z.toJSONSchema and zodToJsonSchema made of:
#   address = z.object({city: z.string().min(1), zip: z.string().regex(/^\d{5}$/)})
#   z.object({name: z.string().regex(/^\p{L}+$/u), handle: z.string().regex(/^[\w-.]+$/),
#     price: z.number().positive().multipleOf(0.01), seats: z.number().int().min(1),
#     day: date, at: datetime, email: email, note: z.string().nullable(),
#     size: z.enum(["S", "M"]).default("M"), tags: z.array(z.string()),
#     point: z.tuple([z.number(), z.number()]), ship: address, bill: address.nullish(),
#     pay: z.discriminatedUnion("by", [z.object({by: z.literal("card"), last4: z.string().length(4)}),
#                                      z.object({by: z.literal("bank"), iban: z.string()})])})
ZOD = json.loads(Path(__file__).with_name("zod_schemas.json").read_text())


class Speed(StrEnum):
    POST = "post"
    COURIER = "courier"


class Line(BaseModel):
    sku: str = Field(pattern=r"^\p{Lu}+-\d+$", examples=["AB-12"])
    count: int = Field(1, ge=1)


class Card(BaseModel):
    by: Literal["card"]
    last4: str


class Bank(BaseModel):
    by: Literal["bank"]
    iban: str


class Address(BaseModel):
    city: str
    forward_to: "Address | None" = None


class Refund(BaseModel):
    amount: Decimal = Field(gt=0, multiple_of=Decimal("0.01"), description="In euros, with tax.")
    day: date
    collect_at: datetime | None = None
    call_at: time | None = None
    note: str | None
    reference: str
    speed: Speed = Speed.POST
    urgent: bool | None
    also: list[Speed]
    tags: list[str]
    lines: list[Line] = []
    pay: Card | Bank = Field(discriminator="by")
    address: Address | None = None
