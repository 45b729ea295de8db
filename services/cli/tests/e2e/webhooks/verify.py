"""Prints how many of the deliveries in a JSON file `standardwebhooks` accepts with a secret."""

import json
import sys
from pathlib import Path

from standardwebhooks.webhooks import Webhook, WebhookVerificationError


def is_accepted(body: str, headers: dict[str, str]) -> bool:
    try:
        Webhook(sys.argv[2]).verify(body, headers)
    except WebhookVerificationError:
        return False
    return True


print(sum(is_accepted(**delivery) for delivery in json.loads(Path(sys.argv[1]).read_bytes())))
