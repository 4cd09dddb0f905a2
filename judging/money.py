def dollars(amount: float) -> str:
    """In cents, but with as many more digits as a small amount needs, so that $0.004 is not shown as nothing."""
    if amount >= 1 or round(amount, 2) == round(amount, 4):
        return "under $0.0001" if 1e-9 < amount < 0.005 else f"${abs(amount):,.2f}"
    return f"${amount:.4f}".rstrip("0")
