"""Which columns of an edge table hold the endpoints."""

import random

import pytest

ROW_COUNT = 120


def generate_columns(row_count=ROW_COUNT):
    """Returns a column of each kind of value, by the letter that the tests use for it."""
    rng = random.Random(0)
    pairs = [rng.sample(range(30), 2) for _ in range(row_count)]

    def draw_values(draw):
        return [draw() for _ in range(row_count)]

    return {
        "s": [a for a, _ in pairs],
        "t": [b for _, b in pairs],
        "S": [f"n{a}" for a, _ in pairs],
        "T": [f"n{b}" for _, b in pairs],
        "I": [f"i{b}" for _, b in pairs],
        "i": [1000 + b for _, b in pairs],
        "r": list(range(row_count)),
        "h": [f"0x{row:x}f" for row in range(row_count)],
        "c": draw_values(lambda: rng.choice(["red", "green", "blue"])),
        "C": draw_values(lambda: rng.choice(["red", "green", "blue"])),
        "k": draw_values(lambda: rng.randint(1, 5)),
        "n": draw_values(lambda: rng.randint(1, 60_000)),
        "N": draw_values(lambda: rng.randint(1, 60_000)),
        "f": draw_values(lambda: round(100 * rng.random(), 2)),
        "F": draw_values(lambda: round(100 * rng.random(), 2)),
        "u": draw_values(lambda: 1_600_000_000 + rng.randrange(10**7)),
        "y": draw_values(lambda: rng.randint(1990, 2020)),
        "Y": draw_values(lambda: rng.randint(1990, 2020)),
        "a": [2000 + a for a, _ in pairs],
        "b": [2000 + b for _, b in pairs],
        "A": [400_000_000 + a for a, _ in pairs],
        "B": [400_000_000 + b for _, b in pairs],
        "H": [f"name{row}" for row in range(row_count)],
        "d": draw_values(lambda: f"2024-03-{rng.randint(10, 28)}"),
        "D": draw_values(lambda: f"2024-03-{rng.randint(10, 28)}"),
        "w": draw_values(lambda: rng.randint(1, 30)),
        "W": draw_values(lambda: rng.randint(1, 30)),
    }


def write_table(hg, header, kinds, name="e.csv", row_count=ROW_COUNT):
    columns = generate_columns(row_count)
    rows = list(zip(*(columns[kind] for kind in kinds), strict=True))
    hg.write(name, [header.split(","), *rows] if header else rows)
    return name


def get_endpoints(hg, *arguments):
    roles = {column["role"]: column["name"] for column in hg.json("inspect", *arguments)["columns"]}
    return f"{roles['source']},{roles['target']}"


@pytest.mark.parametrize(
    ("header", "kinds", "expected"),
    [
        ("relation,display,x_index,x_name,y_index,y_name", "cCsStT", "x_index,y_index"),
        ("step,type,amount,nameOrig,oldbalanceOrg,nameDest,oldbalanceDest", "kcfSFIf", "nameOrig,nameDest"),
        ("hash,nonce,block_number,from_address,to_address,value", "hknSTN", "from_address,to_address"),
        ("ts,src_port,dst_port,src_ip,dst_ip", "unNST", "src_ip,dst_ip"),
        ("start_time,end_time,start_station_id,end_station_id", "dDst", "start_station_id,end_station_id"),
        ("date,receiver_account,sender_account", "dST", "sender_account,receiver_account"),
        ("date,home_team,away_team,home_score,away_score", "dSTkk", "home_team,away_team"),
        ("userId,movieId,rating,timestamp", "siku", "userId,movieId"),
        ("userId,movieId,tag,timestamp", "sicu", "userId,movieId"),
        ("timestamp,visitorid,event,itemid", "usci", "visitorid,itemid"),
        ("order_id,customer_id,product_id,quantity", "rsik", "customer_id,product_id"),
        ("store_id,user_id,item_id", "nsi", "user_id,item_id"),
        ("user_id,user_name,item_id,item_name", "sSiI", "user_id,item_id"),
        ("user_id,country,item_id", "sci", "user_id,item_id"),
        ("rating,reader,title", "kSI", "reader,title"),
        ("colour,mentor,pupil,n", "cSTn", "mentor,pupil"),
        ("mentor,pupil,meetings", "STk", "mentor,pupil"),
        ("Kunde,Artikel,Menge", "sik", "Kunde,Artikel"),
        ("singer,band,from,to", "SIyY", "singer,band"),
        ("singer,band,start,end", "SIdD", "singer,band"),
        ("date,from,to", "dST", "from,to"),
        ("since,_start,_end,_type", "ystc", "_start,_end"),
        ("id,parent_id,score", "rtk", "id,parent_id"),
        (",u,i,ts", "rsiu", "u,i"),
        ("", "stk", "1,2"),
        ("", "sifu", "1,2"),
        ("", "ScT", "1,3"),
        ("", "sct", "1,3"),
        ("", "rSI", "2,3"),
        ("", "ust", "2,3"),
        ("", "abwW", "1,2"),
        ("", "ABwW", "1,2"),
        ("", "siw", "1,2"),
        ("plant,pollinator,visits", "siw", "plant,pollinator"),
        ("id,plant,pollinator", "rSI", "plant,pollinator"),
        ("source,target,author", "cIS", "source,target"),
        ("date,source,target", "dcI", "source,target"),
        ("aircraft,origin,dest", "ScI", "origin,dest"),
    ],
)
def test_endpoints_follow_the_evidence(hg, header, kinds, expected):
    assert get_endpoints(hg, write_table(hg, header, kinds)) == expected


@pytest.mark.parametrize(
    ("header", "kinds"),
    [
        ("step,type,amount", "kcf"),
        ("id,label,age", "rcn"),
        ("date,price,city", "dfS"),
        ("resultId,raceId,driverId,constructorId", "rniN"),
        ("drug,target,source", "SIc"),
        ("user_id,item_id,source,target", "SIck"),
    ],
)
def test_weak_evidence_is_an_error_that_lists_the_columns(hg, header, kinds):
    message = hg.error("inspect", write_table(hg, header, kinds))
    assert "--source and --target" in message
    assert all(f"'{name}'" in message for name in header.split(","))


@pytest.mark.parametrize(
    ("header", "kinds"),
    [("id,type,name", "rcH"), ("driverId,driverRef,dob", "rHd"), ("node_id,city,age", "rSk")],
)
def test_a_node_table_is_not_an_edge_table(hg, header, kinds):
    assert "goes after --nodes" in hg.error("inspect", write_table(hg, header, kinds))


def test_one_given_endpoint_finds_its_partner(hg):
    write_table(hg, "type,amount,nameOrig,nameDest", "cfST")
    assert get_endpoints(hg, "e.csv", "--target", "nameDest") == "nameOrig,nameDest"
    assert get_endpoints(hg, "e.csv", "--source", "nameDest") == "nameDest,nameOrig"


def test_the_node_table_chooses_between_ids_and_names(hg):
    write_table(hg, "x_index,x_name,y_index,y_name", "sStT")
    hg.write("n.csv", [("id", "size"), *((f"n{v}", v) for v in range(30))])
    assert get_endpoints(hg, "e.csv", "--nodes", "n.csv") == "x_name,y_name"


def test_a_sampled_table_gives_the_same_endpoints(hg):
    write_table(hg, "colour,mentor,pupil,n", "cSTn", row_count=45_000)
    assert get_endpoints(hg, "e.csv") == "mentor,pupil"


def test_a_model_and_its_pairs_keep_the_inferred_columns(hg):
    write_table(hg, "colour,mentor,pupil,n", "cSTn")
    hg.run("train", "links", "e.csv", "-o", "m.hg", "--epochs", 1, "--featureless", "structure")
    hg.write("few.csv", "colour,mentor,pupil,n\nred,n1,n2,5\ngreen,n3,n4,6\n")
    assert [row["id"] for row in hg.rows("embed", "m.hg", "few.csv")] == ["n1", "n2", "n3", "n4"]
    scored = hg.rows("predict", "m.hg", "e.csv", "--pairs", "few.csv")
    assert [(row["source"], row["target"]) for row in scored] == [("n1", "n2"), ("n3", "n4")]
    write_table(hg, "colour,source,target,n", "cSTn", "plain.csv")
    assert hg.rows("embed", "m.hg", "plain.csv") == hg.rows("embed", "m.hg", "e.csv")


def test_a_wide_table_is_read(hg):
    names = [f"x{i}" for i in range(20_000)]
    hg.write(
        "e.csv", [[*names, "from_account", "to_account"], *([*[v] * len(names), v, v + 1] for v in range(3))]
    )
    assert (
        hg.json("communities", "e.csv", "--ignore", ",".join(names[5000:]), "-o", "c.csv")["data"]["nodes"]
        == 4
    )


def test_neo4j_ignore_columns_are_not_features(hg):
    hg.write("e.csv", "note:IGNORE,:START_ID,:END_ID\nx,a,b\ny,b,c\n")
    hg.write("n.csv", "name:ID,salary:IGNORE,age:int\na,10,1\nb,25,2\nc,30,3\n")
    assert hg.json("inspect", "e.csv", "--nodes", "n.csv")["data"]["features"] == 1


def test_an_apoc_export_holds_nodes_and_relationships(hg):
    nodes = "".join(f'"{v}",":{"PQ"[v % 2]}","{20 + v}",,,,\n' for v in range(4))
    edges = ',,,"0","1","K","2"\n,,,"1","2","K","3"\n'
    hg.write("all.csv", '"_id","_labels","age","_start","_end","_type","weight"\n' + nodes + edges)
    summary = hg.json("inspect", "all.csv")
    assert [summary["data"][key] for key in ("nodes", "edges", "features")] == [4, 2, 1]
    assert (summary["weighted"], summary["labels"]["labelled"]) == (True, 4)
