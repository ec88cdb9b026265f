"""The 13 domains, and the mapping to them from a page's topics (tags, breadcrumbs, categories, keywords)."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

# domain: (its English name, its keywords). The paper names six of its 13; the rest follow encyclopedias' categories.
_DEFAULTS = {
    "文化": (
        "culture",
        "文化 艺术 文学 图书 书籍 小说 出版物 诗词 历史 朝代 文物 古迹 遗址 博物馆 宗教 哲学 语言 字词 词语 成语 民俗"
        " 节日 非遗 书法 绘画 戏曲 culture literature book novel history religion museum painting",
    ),
    "人物": (
        "people",
        "人物 作家 诗人 画家 学者 教授 院士 科学家 政治家 企业家 官员 运动员 球员 演员 歌手 导演 角色"
        " people births deaths biography",
    ),
    "明星": ("celebrity", "明星 艺人 演员 歌手 偶像 主持人 模特 球星 celebrity actor actress singer"),
    "体育": (
        "sports",
        "体育 运动员 运动会 运动项目 户外 赛事 联赛 奥运 世界杯 球队 球员 足球 篮球 排球 网球 乒乓 羽毛球 田径 游泳"
        " sport football basketball baseball tennis olympic athlete championship",
    ),
    "电商": ("e-commerce", "电商 商品 商城 购物 网购 报价 旗舰店 专营店 自营 促销 shopping shop product"),
    "娱乐": (
        "entertainment",
        "娱乐 电影 影视 影片 电视剧 综艺 音乐 歌曲 单曲 专辑 乐队 动漫 动画 漫画 游戏"
        " entertainment film movie television music album song anime",
    ),
    "科技": (
        "technology",
        "科技 科学 技术 工程 数学 物理 化学 电脑 笔记本 计算机 软件 硬件 互联网 网站 电子 数码 手机 通信 通讯 航天 机械"
        " science technology computer software engineering",
    ),
    "自然": (
        "nature",
        "自然 生物 植物 动物 物种 鸟类 鱼类 昆虫 矿物 天文 气象 地质 生态 nature species plant animal",
    ),
    "地理": (
        "geography",
        "地理 地点 地名 地形 行政区 城市 乡镇 村庄 景点 景区 景观 旅游 山脉 河流 湖泊 岛屿 公园"
        " geography cities city town village river mountain travel",
    ),
    "生活": (
        "life",
        "生活 美食 食品 食物 菜品 菜谱 饮食 饮料 小吃 餐馆 餐厅 酒店 家居 家具 家电 家用 厨具 服饰 服装 美妆 母婴 宠物"
        " 汽车 车型 交通 房产 楼盘 food restaurant hotel car fashion",
    ),
    "健康": ("health", "健康 医疗 医学 医院 医药 疾病 药品 药物 中医 中药 保健 营养 health medicine disease"),
    "经济": (
        "economy",
        "经济 财经 金融 基金 股票 证券 银行 保险 理财 公司 企业 贸易 地产"
        " economy finance business company companies bank",
    ),
    "社会": (
        "society",
        "社会 政治 政府 法律 法规 军事 教育 学校 大学 中学 高校 组织 机构"
        " society politics election law military education university school",
    ),
}
DOMAINS = tuple(_DEFAULTS)
ENGLISH = {domain: english for domain, (english, _) in _DEFAULTS.items()}
_MIN_ASPECTS = 3


def _pattern(keyword: str) -> str:
    """Chinese keywords match anywhere in a topic; Latin ones as whole words, or their plurals."""
    return rf"(?<![a-z]){re.escape(keyword)}s?(?![a-z])" if keyword.isascii() else re.escape(keyword)


def _without_aspects(topics: list[str]) -> list[str]:
    """Removes topics that only extend another (杭州历史, 杭州经济, 杭州交通 beside 杭州), if 3 or more do."""
    for subject in topics:
        aspects = {topic for topic in topics if topic.startswith(subject) and topic != subject}
        if len(aspects) >= _MIN_ASPECTS:
            topics = [topic for topic in topics if topic not in aspects]
    return topics


class DomainMapping:
    """Tags a table with every domain that has a keyword in one of its page's topics."""

    def __init__(self, edits: Mapping[str, Sequence[str]]) -> None:
        keywords = {domain: edits.get(domain, words.split()) for domain, (_, words) in _DEFAULTS.items()}
        self._patterns = {
            domain: re.compile("|".join(map(_pattern, words)), re.IGNORECASE)
            for domain, words in keywords.items()
            if words
        }
        self._of_topic = lru_cache(maxsize=50_000)(self._match)

    def _match(self, topic: str) -> frozenset[str]:
        return frozenset(domain for domain, pattern in self._patterns.items() if pattern.search(topic))

    def __call__(self, topics: Iterable[str]) -> tuple[str, ...]:
        found = frozenset[str]().union(*map(self._of_topic, _without_aspects(list(topics))))
        return tuple(domain for domain in DOMAINS if domain in found)
