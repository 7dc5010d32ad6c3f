"""Seeded databases. A database is a dictionary of tables, and a table a list of rows as dictionaries."""

import datetime
import random
import sqlite3

START = datetime.datetime(2024, 1, 1)
TIME_COLUMNS = {"customers": "signup_date", "orders": "date", "tickets": "created_at"}
COLUMNS = {
    "customers": ("customer_id", "signup_date", "birth_date", "region", "score"),
    "products": ("product_id", "category", "price"),
    "orders": ("order_id", "date", "customer_id", "product_id", "amount", "returned"),
    "order_items": ("order_id", "size"),
    "tickets": ("id", "created_at", "customer_id", "topic"),
}


def format_time(hours):
    """Returns the time this many hours after START, as text that sorts by time."""
    return str(START + datetime.timedelta(hours=hours))


def make_shop(seed=0, customer_count=60, order_count=600, hour_count=2000):
    """Returns customers, products without times, orders, their items without times or a key, and tickets.

    Times are whole hours, so some are equal. A few orders precede their customer's signup. An order is likely
    `returned` if its customer had a ticket about damage before it.
    """
    generator = random.Random(seed)
    signups = [generator.randrange(hour_count // 2) for _ in range(customer_count)]
    product_count = 20

    def draw_event():
        customer = generator.randrange(customer_count)
        return customer + 1, generator.randrange(max(signups[customer] - 30, 0), hour_count)

    tickets = [(*draw_event(), generator.choice(("damage", "question"))) for _ in range(order_count // 6)]
    orders, items = [], []
    for order in range(1, order_count + 1):
        customer, hour = draw_event()
        has_damage = any(c == customer and h < hour and topic == "damage" for c, h, topic in tickets)
        is_returned = generator.random() < (0.9 if has_damage else 0.1)
        product, amount = generator.randint(1, product_count), round(generator.uniform(1, 99), 2)
        orders.append((order, format_time(hour), customer, product, amount, int(is_returned)))
        items += [(order, generator.choice("SML")) for _ in range(generator.randrange(3))]
    rows = {
        "customers": [
            (
                c + 1,
                format_time(hour),
                f"19{generator.randint(50, 99)}-03-15",
                generator.choice(("north", "south")),
                round(generator.gauss(0, 1), 2),
            )
            for c, hour in enumerate(signups)
        ],
        "products": [
            (p + 1, generator.choice(("tea", "books")), generator.randint(5, 50))
            for p in range(product_count)
        ],
        "orders": orders,
        "order_items": items,
        "tickets": [(t + 1, format_time(hour), c, topic) for t, (c, hour, topic) in enumerate(tickets)],
    }
    return {name: make_table(COLUMNS[name], table) for name, table in rows.items()}


def make_table(columns, rows):
    return [dict(zip(columns, row, strict=True)) for row in rows]


def get_row_times(shop):
    """Returns the time of each row of each table, which is empty for a row without one."""
    order_times = {row["order_id"]: row["date"] for row in shop["orders"]}
    times = {name: [row.get(TIME_COLUMNS.get(name), "") for row in table] for name, table in shop.items()}
    return times | {"order_items": [order_times[row["order_id"]] for row in shop["order_items"]]}


def delete_rows_from(shop, time):
    """Returns `shop` without its rows at or after `time`."""
    times = get_row_times(shop)
    return {
        name: [row for row, own in zip(table, times[name], strict=True) if own < time]
        for name, table in shop.items()
    }


def shuffle_rows_from(shop, time, seed=0):
    """Returns `shop` with each column but the primary key shuffled among the rows at or after `time`."""
    generator = random.Random(seed)
    result = {name: [dict(row) for row in table] for name, table in shop.items()}
    for name, times in get_row_times(shop).items():
        rows = [row for row, own in zip(result[name], times, strict=True) if own >= time]
        for column in list(rows[0] if rows else ())[0 if name == "order_items" else 1 :]:
            values = generator.sample([row[column] for row in rows], len(rows))
            for row, value in zip(rows, values, strict=True):
                row[column] = value
    return result


def get_columns(name, table):
    return tuple(table[0]) if table else COLUMNS[name]


def write_directory(hg, database, directory="db"):
    """Writes a CSV file for each table, and returns `directory`."""
    for name, table in database.items():
        hg.write(f"{directory}/{name}.csv", [get_columns(name, table), *(row.values() for row in table)])
    return directory


def write_sqlite(hg, database, name="db.sqlite"):
    """Writes a SQLite file without declarations, and returns `name`."""
    with sqlite3.connect(hg.folder / name) as connection:
        for table_name, table in database.items():
            columns = get_columns(table_name, table)
            connection.execute(f"CREATE TABLE {table_name} ({', '.join(columns)})")
            connection.executemany(
                f"INSERT INTO {table_name} VALUES ({', '.join('?' * len(columns))})",
                [tuple(row.values()) for row in table],
            )
    connection.close()
    return name
