"""One request of each kind that writes, to try on a process that may or may not be shut out."""

import time
from collections.abc import Callable

from ..client import NO_ANSWER, Answer
from ..service import Service
from ..shop import Shop


class Writes:
    """Prepares a voucher, orders and a block, on which each of the requests would succeed once."""

    def __init__(self, shop: Shop, service: Service) -> None:
        self.name = name = f"writes{next(shop.numbers)}-"
        service.create_voucher(name, 10)
        self.unpaid, self.unwanted, self.paid = (
            service.buy(name, f"{name}{number}", wait_seconds=30).expect(201).body["id"]
            for number in range(3)
        )
        payment = {"payment_reference": self.paid}
        service.request("POST", f"/v1/orders/{self.paid}/pay", payment).expect(200)
        service.request("PUT", f"/v1/blocked-users/{name}blocked", {}).expect(200, 201)

    def succeed_on(self, service: Service, tries: int = 1) -> dict[str, bool]:
        """A request is sent up to `tries` times, while a 503 asks for that."""
        name, request = self.name, service.request
        voucher = {"id": f"{name}new", "name": "-", "total": 1}
        writes: dict[str, Callable[[], Answer]] = {
            "buy": lambda: service.buy(name, f"{name}new"),
            "pay": lambda: request(
                "POST", f"/v1/orders/{self.unpaid}/pay", {"payment_reference": name}
            ),
            "cancel": lambda: request("POST", f"/v1/orders/{self.unwanted}/cancel"),
            "refund": lambda: request("POST", f"/v1/orders/{self.paid}/refund"),
            "create": lambda: request("POST", "/v1/vouchers", voucher),
            "edit": lambda: request("PATCH", f"/v1/vouchers/{name}", {"total": 20}),
            "block": lambda: request("PUT", f"/v1/blocked-users/{name}new", {}),
            "unblock": lambda: request("DELETE", f"/v1/blocked-users/{name}blocked"),
        }
        return {what: succeeds(write, tries) for what, write in writes.items()}


def succeeds(write: Callable[[], Answer], tries: int) -> bool:
    try:
        while (status := write().status) == 503 and (tries := tries - 1):
            time.sleep(1)
        return status < 300
    except NO_ANSWER:
        # A process that finds a newer schema may have ended.
        return False
