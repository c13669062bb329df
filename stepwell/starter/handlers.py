"""The Python steps of quote.yaml. Run them with `stepwell dev --watch .`, or as a script."""

from dataclasses import dataclass
from decimal import Decimal

import stepwell

PRICES = {"tea": Decimal("4.50"), "mug": Decimal("12.00")}

worker = stepwell.Worker()


@dataclass
class Order:
    item: str
    quantity: int


@dataclass
class Price:
    total: Decimal


@worker.task("quote", "price")
def price(order: Order) -> Price:
    if order.item not in PRICES:
        raise stepwell.TaskError("unknown_item", f"there is no price for {order.item}")
    return Price(total=PRICES[order.item] * order.quantity)


if __name__ == "__main__":
    worker.run()
