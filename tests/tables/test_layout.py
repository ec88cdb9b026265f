"""Finding tables on a sheet. Each sheet is written as text: | parts the cells, and < and ^ continue a merged one."""

from random import Random

import openpyxl
import pytest

from fewtab.tables.files import read_tables
from fewtab.tables.files.sheet import find_tables
from fewtab.tables.headers import default_classifier
from fewtab.tables.source_map import SourceMap
from fewtab.tables.table import Table


def sheet_of(lines: list[list[str]]) -> Table:
    grid = [list(row) for row in Table.from_rows((), lines).grid]
    anchors, regions = {}, {}
    for y, row in enumerate(grid):
        for x, cell in enumerate(row):
            top, left = anchors[y, x] = (
                anchors[y, x - 1] if cell == "<" else anchors[y - 1, x] if cell == "^" else (y, x)
            )
            row[x] = grid[top][left]
            if (top, left) != (y, x):
                regions[top, left] = (top, left, y, x)
    source_map = SourceMap(range(1, len(grid) + 1), range(1, len(grid[0]) + 1))
    return Table(tuple(map(tuple, grid)), merges=tuple(sorted(regions.values())), source_map=source_map)


def read(text: str | list[list[str]]) -> list[Table]:
    lines = [line.strip().split("|") for line in text.strip().split("\n")] if isinstance(text, str) else text
    return find_tables(sheet_of(lines), default_classifier())


def outline(text: str) -> list[tuple[str, int]]:
    return [("|".join(table.header), len(table.rows)) for table in read(text)]


LEDGER = "2024-03-01|利息|0.35|910.35\n2024-03-04|取现|200.00|710.35\n2024-03-09|网购|58.80|651.55"
NAMES = "交易日|说明|发生额|结余"


@pytest.mark.parametrize(
    "above",
    [
        "卡号|6217 **** 0021|持卡人|周敏",
        "Account|Everyday saver|Currency|GBP",
        "客户名称|北辰商贸|开户行|城东支行\n币种|人民币|账户类型|基本户",
        "活期明细\n户名|周敏\n卡号|6217000010\n查询区间|2024-03-01|2024-03-31",
        "户名：周敏|卡号：62170|币种：人民币|页码：1",
        "对账单|<|<|<\n\nOpening|910.00\nMoney in|0.35\nMoney out|258.80",
        "北辰商贸|2024年3月|人民币|第1页",
        "收入笔数|收入金额|支出笔数\n1|0.35|2",
        "\n".join(f"第{n}条，请核对后保存。" for n in range(150)),
        "提示：请核对|如有出入|请于十日内告知\n------------",
    ],
    ids=lambda text: text[:12],
)
def test_details_above_a_statement_are_remarks(above):
    (table,) = read(f"{above}\n{NAMES}\n{LEDGER}")
    assert ("|".join(table.header), len(table.rows)) == (NAMES, 3)
    assert above.split("\n")[0].split("|")[0] in " ".join((table.title, *table.remarks))


@pytest.mark.parametrize(
    "below",
    [
        "笔数|收入合计|支出合计|期末结余\n3|0.35|258.80|651.55",
        "借方笔数|2|借方金额|258.80\n贷方笔数|1|贷方金额|0.35",
        "\n打印时间：2024-04-01\n本单据仅供参考，不作记账凭证",
        "以上共3笔",
        "制表人|周敏|复核人|吴涛",
        "*** End of statement ***",
        "\nTotal debits|258.80\nTotal credits|0.35",
        "说明：\n1. 金额以元计\n2. 不含冻结部分",
    ],
)
def test_a_footer_becomes_notes(below):
    (table,) = read(f"{NAMES}\n{LEDGER}\n{below}")
    assert len(table.rows) == 3
    assert below.split("|")[-1].split("\n")[-1] in table.notes[-1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # No header.
        (
            "03/02/2024|SALARY||2,100.00|2,310.00\n05/02/2024|RENT|800.00||1,510.00\n09/02/2024|GYM|25.00||1,485.00",
            [("", 3)],
        ),
        (f"账户|6217000010\n\n{LEDGER}", [("", 3)]),
        ("1|张三|88\n2|李四|75\n3|王五|91", [("", 3)]),
        # Years, forecasts and other names that look like values.
        ("Metric|FY23|FY24E|FY25E\nRevenue|410|452|498\nEBITDA|61|70|82", [("Metric|FY23|FY24E|FY25E", 2)]),
        ("|2022A|2023E\n毛利率|31%|33%\n每股收益|0.82|0.97", [("|2022A|2023E", 2)]),
        ("科目|2024-12-31|2023-12-31\n存货|81.2|77.0\n现金|12.5|9.1", [("科目|2024-12-31|2023-12-31", 2)]),
        ("姓名|1|2|3\n张三|8|7|9\n李四|6|9|9", [("姓名|1|2|3", 2)]),
        ("指标|实际|预测|<\n^|2024A|2025E|2026E\n收入|5.1|6.2|7.4", [("指标|实际/2024A|预测/2025E|预测/2026E", 1)]),
        # Levels.
        ("班级|语文|数学\n^|平均分|最高分\n一班|82|99\n二班|79|100", [("班级|语文/平均分|数学/最高分", 2)]),
        ("岗位|白班|夜班\n^|负责人|联络人\n门卫|老李|小王\n机房|阿杰|大刘", [("岗位|白班/负责人|夜班/联络人", 2)]),
        (f"{NAMES}\nDate|Memo|Amount|Balance\n{LEDGER}", [("交易日/Date|说明/Memo|发生额/Amount|结余/Balance", 3)]),
        ("|气温|<\n城市|最高|最低\n杭州|28|17\n宁波|27|18", [("城市|气温/最高|气温/最低", 2)]),
        ("姓名|语文|数学\n张三|缺考|缺考\n李四|80|75\n王五|91|88\n赵六|70|66", [("姓名|语文|数学", 4)]),
        # Two columns of text: a list, and a form.
        ("部门|负责人\n财务部|孙悦\n采购部|钱进\n法务部|郑重", [("部门|负责人", 3)]),
        ("Name|Email\nAda Park|ada@example.com\nBo Lin|bo@example.com", [("Name|Email", 2)]),
        ("字段|含义\n姓名|身份证上的名字\n电话|本人手机\n地址|现居住地", [("字段|含义", 3)]),
        ("店名|地址\n一品香|中山路8号\n老字号|解放街", [("店名|地址", 2)]),
        ("品牌|青山\n型号|QS-200\n产地|佛山\n颜色|白色\n重量|3kg", [("品牌|型号|产地|颜色|重量", 1)]),
        ("姓名|王小山|性别\n民族||籍贯\n学历|本科|专业", [("姓名|性别|民族|籍贯|学历|专业", 1)]),
        ("登记表|<|<|<\n姓名||性别\n部门||岗位\n电话||邮箱", [("姓名|性别|部门|岗位|电话|邮箱", 1)]),
        # Side by side, and blank columns that only space one table out.
        ("城市|人口||货币|汇率\n甲|5||美元|7.1\n乙|6||欧元|7.8", [("城市|人口", 2), ("货币|汇率", 2)]),
        (
            "Team|Lead|||Room|Floor\nOps|Kim|||Oak|Ground\n||||Elm|First\n||||Ash|First",
            [("Team|Lead", 1), ("Room|Floor", 3)],
        ),
        (
            "收入|||支出\n项目|金额||项目|金额\n工资|900||房租|300\n奖金|100||水电|40",
            [("项目|金额", 2), ("项目|金额", 2)],
        ),
        ("品名|数量\n茶|3||姓名|班次\n米|4||张三|早\n油|5||李四|晚", [("品名|数量", 3), ("姓名|班次", 2)]),
        ("Item|Note||2023|2024\nCash|a||5|6\nStock|b||7|8\nTotal|||12|14", [("Item|Note|2023|2024", 3)]),
        ("日期|金额||摘要|余额\n2024-01-02|5||早餐|95\n2024-01-03|8||车费|87", [("日期|金额|摘要|余额", 2)]),
        (
            f"品名|数量||姓名|班次\n茶|3||张三|早\n米|4\n\n{NAMES}|网点\n" + LEDGER.replace("\n", "|城东\n") + "|城西",
            [("品名|数量", 2), ("姓名|班次", 1), (f"{NAMES}|网点", 3)],
        ),
        # One above another.
        (f"{NAMES}\n{LEDGER}\n品名|产地|数量\n茶|安吉|3\n米|五常|4", [(NAMES, 3), ("品名|产地|数量", 2)]),
        (f"{NAMES}\n{LEDGER}\n注：未经审计\n\n库存\n品名|数量\n茶|3\n米|4", [(NAMES, 3), ("品名|数量", 2)]),
        (f"品名|数量\n茶|3\n米|4\n\n{NAMES}\n{LEDGER}", [("品名|数量", 2), (NAMES, 3)]),
        (f"流水\n{NAMES}\n{LEDGER}\n第1页\n\n流水\n{NAMES}\n{LEDGER}", [(NAMES, 6)]),
        ("2024年5月|销售一部|经理|张三\n日期|客户|产品|金额\n2024-05-01|甲|茶|5", [("日期|客户|产品|金额", 1)]),
        (f"Item||Summary Amt.\nBrought in||500.00\nCredits||10.00\nLeft||510.00\n\n{NAMES}\n{LEDGER}", [(NAMES, 3)]),
        # Rows that are records, whatever they look like.
        ("收件人|电话|地址\n王芳|13800138000|漕溪北路\n刘强\n陈静", [("收件人|电话|地址", 3)]),
        ("收件人|电话|地址\n刘强\n陈静", [("收件人|电话|地址", 2)]),
        ("序号|品名|金额\n1|茶|5\n2|米|6\n合计：||11", [("序号|品名|金额", 3)]),
        ("书名|作者\n城南旧事|林海音\n人类简史：从动物到上帝|赫拉利", [("书名|作者", 2)]),
        (f"户名：周敏\n{NAMES}", [(NAMES, 0)]),
    ],
)
def test_layouts(text, expected):
    assert outline(text) == expected


def test_sections_totals_remarks_and_units():
    (table,) = read(
        """经营情况|<|<
        编制单位：财务部||单位：亿元
        业务|2023年|2024年
        国内|<|<
        零售|4.5|5.0
        批发|2.0|2.5
        小计|6.5|7.5

        海外|<|<
        电商|1.0|1.5
        合计|7.5|9.0
        注：未经审计"""
    )
    assert (table.title, table.remarks, table.notes) == (
        "经营情况",
        ("编制单位：财务部 单位：亿元",),
        ("注：未经审计",),
    )
    assert table.row_roles == ("section", "data", "data", "subtotal", "section", "data", "total")
    assert table.units == ("", "亿元", "亿元")


def test_a_workbook_keeps_each_cell_address(tmp_path):
    book = openpyxl.Workbook()
    for row in (["仓库", "箱数", None, "车牌", "司机"], ["北仓", 12, None, "浙A1", "老吴"], ["南仓", 30], ["东仓", 7]):
        book.active.append(row)
    book.save(tmp_path / "two.xlsx")
    left, right = read_tables(tmp_path / "two.xlsx")
    assert (len(left.rows), right.rows, right.source_map.at(1, 1)) == (3, (("浙A1", "老吴"),), (2, 5))


COLUMNS = {
    ("日期", "入账日", "Date", "Posted"): lambda rng: f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
    ("金额", "单价", "Amount", "Fee"): lambda rng: f"{rng.uniform(-50, 9000):,.2f}",
    ("数量", "件数", "Qty"): lambda rng: str(rng.randint(1, 3000)),
    ("单号", "凭证", "Ref"): lambda rng: f"K{rng.randint(1000, 99999)}",
    ("客户", "对方", "Payee"): lambda rng: rng.choice(["远航物流", "青禾书屋", "Oak & Co", "李明", "Mill Road Cafe"]),
    ("状态", "渠道", "Status"): lambda rng: rng.choice(["完成", "退回", "柜面", "open", "paid"]),
    ("比率", "Share"): lambda rng: f"{rng.randint(1, 99)}%",
}
PREAMBLE = [
    "",
    "=========",
    "导出时间：2024-06-01",
    "户名|远航物流",
    "账号|0098812|币种|美元",
    "Period|2024-01-01|2024-06-30",
    "请妥善保管。",
]
FOOTER = ["", "--------", "注：含税", "制表人：李明|复核：王芳", "Source: head office", "共12条记录"]


def generated_table(rng: Random) -> list[list[str]]:
    columns = rng.sample(list(COLUMNS.items()), rng.randint(3, 6))
    rows = [[cell(rng) for _, cell in columns] for _ in range(rng.randint(2, 20))]
    for row in rng.sample(rows, len(rows) // 4):
        row[rng.randrange(1, len(row))] = ""
    return [[rng.choice(names) for names, _ in columns], *rows]


@pytest.mark.parametrize("seed", range(4))
def test_a_table_comes_back_from_under_any_title_preamble_and_footer(seed):
    rng = Random(seed)
    for _ in range(100):
        table, indent = generated_table(rng), [""] * rng.randint(0, 2)
        title = rng.choice([[], ["往来明细"], ["Quarterly listing", *"<" * (len(table[0]) - 1)]])
        above, below = (
            [line.split("|") for line in rng.sample(lines, rng.randint(0, 4))] for lines in (PREAMBLE, FOOTER)
        )
        lines = [indent + row for row in (title, *above, *table, *below)]
        found = read(lines)
        assert [list(map(list, part.grid)) for part in found] == [table], lines
        assert found[0].header_rows == 1, lines
        assert not title or found[0].title == title[0]


def test_generated_tables_one_above_another_come_back_apart():
    rng = Random(0)
    for _ in range(100):
        tables = [generated_table(rng) for _ in range(3)]
        lines = [row for table in tables for row in (*rng.choice([[], [["附表"]]]), *table, [])]
        assert [list(map(list, found.grid)) for found in read(lines)] == tables, lines


def test_no_text_is_lost_from_any_grid():
    rng = Random(0)
    cells = ["", "", "", "品名", "合计", "注：甲", "户名", "3", "4.5", "2024", "2024-01-02", "茶", "K123", "-"]
    for _ in range(1000):
        width = rng.randint(1, 6)
        lines = [[rng.choice(cells) for _ in range(width)] for _ in range(rng.randint(1, 8))]
        tables = find_tables(sheet_of(lines), default_classifier())
        kept = " ".join(text for t in tables for text in (t.title, *t.remarks, *t.notes, *map(" ".join, t.grid)))
        assert all(part in kept for row in lines for cell in row if cell != "-" for part in cell.split("：")), lines
