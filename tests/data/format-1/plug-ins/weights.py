def weight():
    return 2.0
