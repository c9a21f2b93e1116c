def total(price, discount):
    return price
