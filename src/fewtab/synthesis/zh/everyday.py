"""Generates everyday Chinese tables, such as staff and price lists, with wordings for each kind of column."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from fewtab.synthesis.zh.phrasing import pick
from fewtab.tables.table import Table


class Kind(NamedTuple):
    headers: str  # all three fields hold `|`-separated alternatives
    values: str  # or the name of a generator in `_cells`
    wordings: str  # {} is the value


_PLACES = (
    "北京|上海|广州|深圳|南京|苏州|成都|重庆|武汉|西安|长沙|郑州|济南|青岛|厦门|福州|昆明|贵阳|沈阳|大连|哈尔滨|天津|宁波|"
    "无锡|洛阳|桂林|烟台|乌鲁木齐|呼和浩特|石家庄|景德镇|云南|福建|四川|山东|广东|江苏|湖南|新疆|黑龙江|日本|德国|法国|智利"
)
KINDS = (
    Kind(
        "产地|城市|所在地|地区|籍贯|省份|总部|地点|来源|目的地|国家",
        _PLACES,
        "产自{}|来自{}|位于{}|在{}|是{}人|是{}的特产|由{}出产|总部设在{}|在{}办公|坐落于{}市中心|从{}发货|在{}举行|是{}本地的品牌|去了{}",
    ),
    Kind(
        "负责人|作者|联系人|经理|导演|老师|主管|经办人|客户|设计师",
        "person",
        "由{}负责|是{}的作品|由{}担任|交给{}跟进|是{}写的|归{}管|请联系{}|由{}牵头|出自{}之手|的对接人换成了{}|{}是负责人|找{}办理",
    ),
    Kind(
        "部门|单位|科室|团队|所属部门",
        "市场部|研发部|人事部|财务部|采购部|法务部|客服中心|运营部|行政部|设计院|质检科|第二车间|总经理办公室|物流组|内科",
        "在{}工作|调到了{}|属于{}|加入{}|是{}的员工|来自{}|转入{}任职|由{}主办|目前在{}实习",
    ),
    Kind(
        "职位|职务|岗位|职业|学历",
        "工程师|会计|销售经理|产品经理|总监|护士|教师|实习生|司机|律师|厨师|硕士|本科|博士|副主任",
        "是{}|担任{}|是一名{}|升任{}|是一位资深的{}|做{}工作|现任{}一职",
    ),
    Kind(
        "状态|进度|结果|等级|类别|类型|颜色|材质",
        "已发货|待审核|已取消|暂停|合格|优秀|一级|水果|蔬菜|家电|文具|小说|红色|黑色|银灰色|不锈钢|纯棉|实木|有机|进口",
        "目前{}|属于{}|是{}的|已经改为{}|被评为{}|采用{}|是一种{}|归入{}一类|显示{}",
    ),
    Kind(
        "价格|单价|售价|金额|工资|预算|费用|收入|成本|价格（元）|月薪",
        "amount",
        "卖{}元|每斤{}元|每件{}块|要{}元|花了{}元|涨到{}元|降到了{}|{}元一件|报价{}元|定为{}元|拿{}元|一共{}元左右",
    ),
    Kind(
        "数量|库存|销量|人数|页数|得分|面积|重量",
        "amount",
        "有{}个|还剩{}件|卖出{}台|共{}人|达到{}|得了{}分|约{}|{}箱已入库",
    ),
    Kind("年龄|工龄|排名|楼层", "small", "今年{}岁|{}岁|已满{}年|排第{}名|在{}层"),
    Kind("年份|成立年份|出版年份|毕业年份", "year", "成立于{}年|{}年问世|是{}年推出的|于{}年完成|始于{}年"),
    Kind(
        "日期|入职日期|生产日期|截止日期|发布时间|生日|签约日期",
        "date",
        "于{}开始|在{}完成|{}到货|定在{}|是{}发布的|将于{}截止|{}正式入职|出生于{}",
    ),
    Kind("电话|手机|编号|订单号|型号", "code", "可拨打{}|号码{}|留的是{}|对应{}|用{}查询"),
)
_SURNAMES = "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高郑梁谢宋唐许韩冯邓曹"
_GIVEN = "伟芳娜敏静丽强磊军洋勇艳涛明超秀兰霞平刚桂英华建国文辉玉萍红梅鹏飞宇浩欣怡婷雪琳晓东志海峰"
_DATES = ("{}-{:02}-{:02}", "{}-{:02}-{:02}", "{}年{}月{}日", "{}/{}/{}", "{}.{}.{}", "{}/{:02}/{:02}")


def _person(rng: Random) -> str:
    return rng.choice(_SURNAMES) + "".join(rng.sample(_GIVEN, rng.randint(1, 2)))


def _cells(kind: Kind, count: int, rng: Random) -> list[str]:
    """The cells of one column, all in the same format."""
    size, unit, date = 10 ** rng.randint(1, 4), pick(rng, "||||||.5|00|万|%"), rng.choice(_DATES)
    prefix = pick(rng, "138|159|0571-8|021-6|A|NO-|SK")
    makers = {
        "person": lambda: _person(rng),
        "amount": lambda: f"{rng.randint(size // 2, 9 * size) % (100 if unit == '%' else 10**9)}{unit}",
        "small": lambda: str(rng.randint(2, 60)),
        "year": lambda: str(rng.randint(1930, 2030)),
        "date": lambda: date.format(rng.randint(1970, 2030), rng.randint(1, 12), rng.randint(1, 28)),
        "code": lambda: prefix + "".join(rng.choices("0123456789", k=8 if prefix[0].isdigit() else 4)),
    }
    return [makers.get(kind.values, lambda: pick(rng, kind.values))() for _ in range(count)]


def everyday_table(names: Sequence[str], rng: Random) -> Table:
    """A table of two to six rows. Each is a person, or a thing whose name is drawn from `names`."""
    height, is_people = rng.randint(2, 6), rng.random() < 0.35 or not names
    first = [_person(rng) for _ in range(height)] if is_people else rng.choices(names, k=height)
    kinds = {pick(rng, kind.headers): kind for kind in rng.choices(KINDS, [3, 2, 1, 1, 1, 3, 2, 1, 1, 2, 1], k=4)}
    header = [pick(rng, "姓名|员工|学生" if is_people else "名称|品名|项目|商品|公司"), *kinds]
    columns = [first, *(_cells(kind, height, rng) for kind in kinds.values())]
    return Table.from_rows(header, zip(*columns, strict=True))
