"""A policy as a short word in the address bar, so that a reload or a copied link brings it back."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import astuple

from evalcore.errors import InputError
from evalcore.policy.rules import Policy, Rule, TagNeed

VERSION = 1


def encode_policy(policy: Policy) -> str:
    rules = {name: [rule.threshold, int(rule.strict), int(rule.flaky)] for name, rule in policy.rules.items()}
    fields = [VERSION, rules, policy.min_pass_rate, [astuple(need) for need in policy.tag_needs]]
    return urlsafe_b64encode(json.dumps(fields, separators=(",", ":")).encode()).decode().rstrip("=")


def decode_policy(word: str) -> Policy:
    try:
        version, rules, min_pass_rate, needs = json.loads(urlsafe_b64decode(word + "=="))
        if version != VERSION:
            raise ValueError(version)
        return Policy(
            {
                name: Rule(threshold, bool(strict), bool(flaky))
                for name, (threshold, strict, flaky) in rules.items()
            },
            min_pass_rate,
            tuple(TagNeed(str(tag), str(value), rate) for tag, value, rate in needs),
        )
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            "The policy in this link is cut off or damaged, so the run's own is shown."
        ) from error
