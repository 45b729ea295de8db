"""Checks that new features are refused until `migrate --finish`, and then work on old orders."""

from datetime import UTC, datetime, timedelta

from ..client import Answer
from ..service import Service
from .verdict import Verdict

VOUCHER = "abilities"
UNSOLD = "abilities-unsold"


class Abilities:
    """Has a process of the release make and pay the orders that the new requests are about."""

    def __init__(self, old: Service, verdict: Verdict) -> None:
        self.verdict = verdict
        terms = {"id": VOUCHER, "name": VOUCHER, "total": 10, "pay_within_seconds": 86_400}
        old.request("POST", "/v1/vouchers", terms).expect(201)
        old.create_voucher(UNSOLD, 1)
        self.unpaid, self.to_redeem, self.to_refund, _ = (
            old.buy(VOUCHER, buyer, wait_seconds=30).expect(201).body["id"]
            for buyer in ("ann", "bob", "cat", "dan")
        )
        for order in (self.to_redeem, self.to_refund):
            old.request("POST", f"/v1/orders/{order}/pay", {"payment_reference": order}).expect(200)

    def try_each(self, new: Service) -> dict[str, Answer]:
        request, voucher = new.request, f"/v1/vouchers/{VOUCHER}"
        later = (datetime.now(UTC) + timedelta(days=2)).isoformat()
        priced = {"name": "-", "total": 1, "price": {"amount": 1990, "currency": "CNY"}}
        code = request("GET", f"/v1/orders/{self.to_redeem}/code")
        return {
            "price": request("POST", "/v1/vouchers", priced),
            "quantities": request("PATCH", voucher, {"max_quantity": 2}),
            "rebuys": request("PATCH", voucher, {"max_rebuys": 1}),
            "members": request("PATCH", voucher, {"members": {"scope": "club:gold"}}),
            "grant": request("POST", f"{voucher}/grants", {"user_id": "eve", "reason": "-"}),
            "more time": request("PATCH", f"/v1/orders/{self.unpaid}", {"pay_by": later}),
            "write-off": request("POST", f"/v1/orders/{self.to_refund}/refund", {"restock": False}),
            "code": code,
            "redemption": redeem(new, code.body["code"] if code.status == 200 else "-", "first"),
            "deletion": request("DELETE", f"/v1/vouchers/{UNSOLD}"),
            "erasure": request("POST", "/v1/users/dan/erase"),
        }

    def expect_refused(self, new: Service) -> None:
        codes = {name: answer.code for name, answer in self.try_each(new).items()}
        holds = set(codes.values()) == {"upgrade_in_progress"}
        self.verdict.check(f"these wait for the finish: {', '.join(codes)}", holds, codes)

    def expect_working(self, new: Service) -> None:
        answers = self.try_each(new)
        failed = {name: answer.text for name, answer in answers.items() if answer.status >= 300}
        self.verdict.check("all that waited for the finish works", not failed, failed)
        if failed:
            return
        first, code = answers["redemption"], answers["code"].body["code"]
        repeat, second = redeem(new, code, "first"), redeem(new, code, "second")
        self.verdict.check(
            "an order that the release made is redeemed, and only once",
            (first.status, first.body["order"]["id"]) == (201, self.to_redeem)
            and (repeat.status, repeat.text) == (200, first.text)
            and second.code == "already_redeemed",
            [first, repeat, second],
        )


def redeem(service: Service, code: str, reference: str) -> Answer:
    return service.request("POST", "/v1/redemptions", {"code": code, "reference": reference})
