"""One request of each kind that writes, to try on a process that may or may not be shut out."""

from ..service import Service
from ..shop import Shop


class Writes:
    """Prepares a voucher, orders and a block, on which each of the requests would succeed once."""

    def __init__(self, shop: Shop, service: Service) -> None:
        self.shop = shop
        self.name = name = f"writes{next(shop.numbers)}-"
        service.create_voucher(name, 10)
        self.unpaid, self.unwanted, self.paid = (
            service.buy(name, f"{name}{number}", wait_seconds=30).expect(201).body["id"]
            for number in range(3)
        )
        payment = {"payment_reference": self.paid}
        service.request("POST", f"/v1/orders/{self.paid}/pay", payment).expect(200)
        service.request("PUT", f"/v1/blocked-users/{name}blocked", {}).expect(200, 201)

    def succeed_on(self, service: Service) -> dict[str, bool]:
        name, request = self.name, service.request
        answers = {
            "buy": service.buy(name, f"{name}new"),
            "pay": request("POST", f"/v1/orders/{self.unpaid}/pay", {"payment_reference": name}),
            "cancel": request("POST", f"/v1/orders/{self.unwanted}/cancel"),
            "refund": request("POST", f"/v1/orders/{self.paid}/refund"),
            "create": request(
                "POST", "/v1/vouchers", {"id": f"{name}new", "name": "-", "total": 1}
            ),
            "edit": request("PATCH", f"/v1/vouchers/{name}", {"total": 20}),
            "block": request("PUT", f"/v1/blocked-users/{name}new", {}),
            "unblock": request("DELETE", f"/v1/blocked-users/{name}blocked"),
        }
        return {what: answer.status < 300 for what, answer in answers.items()}

    def stored(self) -> str:
        """All that the requests can change."""
        return self.shop.sql(f"""
            SELECT id, total, revision FROM vouchers
            WHERE starts_with(id, '{self.name}') ORDER BY 1;
            SELECT free, taken FROM quota WHERE voucher_id = '{self.name}';
            SELECT count(*) FROM reservations WHERE voucher_id = '{self.name}';
            SELECT id, status FROM orders
            WHERE id IN ('{self.unpaid}', '{self.unwanted}', '{self.paid}') ORDER BY 1;
            SELECT user_id FROM blocked_users
            WHERE starts_with(user_id, '{self.name}') ORDER BY 1""")
