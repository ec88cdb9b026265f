"""Words that tell the parts of an office sheet apart. The header classifier learns from web pages, which lack many."""

import re

# How the names of columns and of a form's fields end, before any unit in brackets.
COLUMN_NAME = re.compile(
    r"(?:.{0,8}(?:名称|姓名|户名|品名|[编序账帐卡单工学证货型代批尾水订]号|[代编号条]码|日期|时间|年[份度龄]|月份|期间|期限|[金余总生售税]额|[单总售原进报]价"
    r"|价格|[数重销产容用]量|[人件天次笔分箱]数|率|占比|比例|类[别型]|[分种品]类|状态|方[式向]|渠道|部门|[岗职单库]位|职[务称]|地[址点区]|区域|城市|电话"
    r"|邮箱|手机|摘要|备注|说明|描述|内容|用途|附言|规格|品牌|产地|[等评班年]级|成绩|得分|[责办系件请销管用录]人|[售管务]员|科目|项目|指标|币种|收入|支出"
    r"|结[余存果]|[借贷对]方|费用|成本|利润|库存|尺寸|颜色|材质|面积|来源|原因|供应商|客户|凭证|标题|版本)"
    r"|性别|民族|籍贯|学历|专业|学校|院校|政治面貌|住址|仓库|商品|产品|物料|门店|班[次组]|问题|答案|术语|字段|含义|解释|释义|定义|中文|英文|参数|数?值"
    r"|[净毛体]重|身高|保[修质]期|作者|书名|任务|事项|进度|国家|省份|车牌|司机"
    r"|(?:[\w ./'-]{0,24}[ _/-])?(?:name|date|time|id|no\.?|number"
    r"|code|ref|reference|type|category|status|amount|balance"
    r"|debit|credit|price|cost|qty|quantity|description|details|memo|notes?|comments?|payee|customer|supplier|vendor"
    r"|owner|e-?mail|phone|address|city|country|region|department|title|role|item|product|value|rate|fee|unit|currency"
    r"|year|month|age|score|term|definition|meaning|question|answer|task|field|brand|model|colou?r|size|weight))"
    r"(?: ?[(（][^()（）]*[)）])?",
    re.IGNORECASE,
)
# The labels of a document's details, as they stand above a statement or below a report.
DETAIL_LABEL = re.compile(
    r".{0,4}(?:户名|[账帐卡][号户]|币[种别]|开户行|网点|期间|区间|账期|[制填]表人?|制单人?|审核人?|复核人?|经办人?)"
    r"|(?:客户|账户|企业|单位|公司)(?:名称|类型)|(?:编制|填报|金额)单位"
    r"|(?:起[始止]|开始|结束|截止|终止|查询|打印|导出|制表|填表)(?:日期|时间)"
    r"|account(?: \w+\.?)?|currency|period|statement \w+|(?:opening|closing) balance|\w+ by|iban|sort code",
    re.IGNORECASE,
)
# How a note begins.
NOTE = re.compile(
    r"[#*※]\s|```|(?:备?注|注[释意]|说明|(?:温馨|特别|重要)?提示|(?:数据|资料)?来源|(?:制表|填表|制单|审核|复核|经办)人?"
    r"|notes?|sources?|prepared by)\s*\d?[:：]",
    re.IGNORECASE,
)
PAGE_NUMBER = re.compile(r"第\s?\d+\s?页.{0,12}|page \d+(?: of \d+)?", re.IGNORECASE)
# How a line begins that closes a list: 共12条记录, 以下空白.
CLOSING_LINE = re.compile(
    rf".{{0,6}}(?:共计?|合计|总计)\s?\d+\s?[笔条项行页人]|\W*(?:以下空白|end of )|{PAGE_NUMBER.pattern}", re.IGNORECASE
)
