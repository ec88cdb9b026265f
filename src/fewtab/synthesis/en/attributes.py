"""The columns of generated English business tables, and how people speak of them.

`synthesis.questions.attributes` describes the format. In a question, ~ marks the place of "in total" or "on average".
A degree gives its superlative and its comparative.
"""

ATTRIBUTES = """
name | person | Name,Employee,Full Name,Employee Name,Staff | person,staff member | who is {},what is {} called
student | person | Student,Name,Student Name,Pupil | kid,learner | who is {}
player | person | Player,Name,Athlete,Driver,Competitor | person | who is {}
seller | person | Sales Rep,Salesperson,Rep,Agent,Account Manager | seller,sales person | who sold {},who closed {},who is the rep on {} | | sold by {},closed by {},from {}
owner | person | Owner,Manager,Lead,Assignee,Responsible,Supervisor | person in charge,boss | who is in charge of {},who runs {},who owns {},who is responsible for {},who manages {} | | run by {},assigned to {},managed by {},owned by {}
handler | person | Submitted By,Requester,Clerk,Created By | submitter | who submitted {},who asked for {},who filed {} | | submitted by {},filed by {}
contact | person | Contact,Contact Person,Recipient | point of contact | who do I talk to at {},who should we contact at {}
teacher | person | Teacher,Instructor,Coach,Tutor | lecturer,trainer | who teaches {},who coaches {} | | taught by {}
author | person | Author,Writer,Director,Artist | creator | who wrote {},who made {} | | by {},written by {}
customer | company | Customer,Client,Account,Buyer,Company,Customer Name | client,buyer,company | who bought {},who ordered {},who is {} for | | for {},from {},ordered by {},sold to {}
supplier | company | Supplier,Vendor,Manufacturer,Provider | seller,maker,company | who supplies {},who makes {},where do we buy {} | | from {},supplied by {},made by {}
store | place Store,Branch,Office,Plant,Depot | Store,Branch,Site,Location,Warehouse | shop,outlet | which site is {} at,where is {} kept | | at {},in {}
project | title Project,Migration,Launch,Redesign,Rollout | Project,Task,Project Name,Initiative | job,piece of work | what is {}
book | title Story,Chronicles,Guide,Tales,Song | Title,Book,Film,Album | work | what is {} called
team | title United,Rovers,FC,Tigers | Team,Club,Opponent | side,squad | who does {} play for | | with {},for {}
product | goods | Product,Item,Product Name,Description,Item Name,Article | thing,goods,item,product | what is {},what was bought in {} | | for {},of {}
course | Algebra,Biology,World History,Statistics,Creative Writing,Chemistry,Economics,Yoga,Piano,Marketing 101,Physics | Course,Subject,Class,Module | lesson | what does {} study | | taking {},in {}
staff_id | id ,E,EMP-,U | Employee ID,ID,Staff No,Badge,Student ID | number,id number
order_id | id INV-,PO,ORD-,#,T-,REQ- | Order ID,Invoice,Order No,Reference,Ticket,Order,ID | order number,id,order | which order is {}
sku | id SKU-,A,PN,IT- | SKU,Code,Part No,Item Code,Asset Tag | product code,part number
room | id ,A,B-,R | Room,Unit,Bin,Desk | room number | where is {} located
tracking | id 1Z,TRK,AWB | Tracking No,Waybill,Serial Number | tracking code
phone | digits 555-,020 ,415- 7 | Phone,Mobile,Tel,Phone Number | number,telephone,cell | how do I call {},how can I reach {}
account | digits GB29,4400 10 | Bank Account,IBAN,Tax ID,Passport No
email | email | Email,E-mail,Website | email address,mail | where do I write to {}
address | address | Address,Street,Shipping Address | location | where does {} live,where is {}
city | city | City,Location,Office,Town,Venue | place,town | where is {},where is {} based,where does {} work | | in {},based in {},from {},at {}
destination | city | Destination,Ship To,To | arrival city | where is {} going,where was {} sent | | to {},going to {},sent to {}
country | Canada,France,Japan,Brazil,India,Spain,Italy,Mexico,China,UK,Australia,Kenya,Norway,United States | Country,Nation,Nationality,Origin,Market | nation | where is {} from | | from {},in {},to {}
region | North,South,East,West,Central/EMEA,APAC,Americas/Texas,Ohio,California,Florida | Region,Territory,Area,State,Zone | area,district | where does {} belong | | in {},in the {} region,from {}
department | Marketing,Engineering,Finance,Legal,Support,Sales,Operations,HR,Design | Department,Dept,Team,Division | group,unit,team | where does {} work,which team is {} on | | in {},from {},working in {}
job | Engineer,Senior Engineer,Analyst,Manager,Director,Accountant,Designer,Intern,Nurse/Forward,Guard,Defender,Goalkeeper | Title,Role,Position,Job Title | job,occupation | what does {} do | | working as {}
gender | Male~men,Female~females/M,F | Gender,Sex | | is {} a man or a woman
category | Electronics,Furniture,Groceries,Clothing,Toys,Stationery,Hardware/Drama,Comedy,Fiction,Jazz/Travel,Meals,Software,Rent,Utilities | Category,Type,Genre,Class,Expense Type | kind,sort | what kind of thing is {} | | in {},under {},on {}
brand | Apple,Dell,Sony,Bosch,Nike,Canon,Lenovo,Ford,Toyota | Brand,Make,Label | maker | who makes {} | | by {},from {}
color | Black,White,Red,Blue,Green/Steel,Oak,Cotton,Glass/Small,Medium,Large | Color,Material,Size
channel | Online,Retail,Wholesale,Partner/Email,Search,Social,Referral | Channel,Source,Platform | route | where did {} come from | | via {},through {},from {}
carrier | UPS,FedEx,USPS,Royal Mail,DPD,TNT | Carrier,Courier,Shipper,Ship Via | delivery company | who delivers {},who is shipping {} | | sent with {},via {},shipped by {}
payment | Cash,Credit Card~card,PayPal,Bank Transfer~transfer,Check | Payment Method,Payment,Paid By | way of paying | how was {} paid | | paid by {},paid with {}
terms | Net 30,Net 60,Prepaid,COD | Payment Terms,Terms | credit period | how long does {} have to pay
level | A,B,C,D/Gold,Silver,Bronze/High,Medium,Low,Critical | Grade,Tier,Level,Priority,Severity | rating,band | how urgent is {} | | rated {},with {} priority,at {} level
paid | Paid,Unpaid,Overdue,Partially Paid/Approved,Pending,Rejected | Status,Payment Status,Approval | state | has {} been paid,is {} settled,was {} approved | | that are {},still {},marked {}
shipped | Shipped,Delivered,Cancelled~canceled,In Transit,Returned,Processing | Status,Order Status,Delivery Status | state,progress | has {} arrived,did {} go out yet,where does {} stand | | that are {},that were {},still {}
progress | Done,In Progress,Not Started,Blocked/Open,Closed,Resolved/Active,Inactive,On Leave/Won,Lost,Draw | Status,State,Stage,Result | progress,outcome | is {} finished,how is {} going | | that are {},still {},currently {}
insured | Yes,No | Insured,Remote,In Stock,Member,Taxable,Confirmed
remark | sparse rush,follow up,sample,gift,call first | Notes,Comments,Remarks | comment | is there anything to know about {}
date | date | Date,Order Date,Invoice Date,Transaction Date,Created | day,time | when was {},when did {} happen,when was {} placed,what day was {} | latest:later/earliest:earlier,most recent:more recent/oldest:older
hired | past | Hire Date,Start Date,Joined,Founded | starting date | when did {} join,when did {} start,when was {} hired | newest:newer/longest serving:longer serving | hired {},who joined {},that started {}
born | birth | Date of Birth,DOB,Birthday,Born | birth date | when was {} born | youngest:younger/oldest:older | born {}
deadline | date | Due Date,Deadline,Expiry,End Date,ETA | due day,expiration | when is {} due,when does {} expire,when does {} end | due last:due later/due first:due sooner | due {},expiring {}
sent | date | Shipped On,Dispatch Date,Release Date,Delivery Date | shipping date | when was {} sent,when did {} go out | latest:later/earliest:earlier | shipped {},sent {}
month | month | Month,Period | time
year | year | Year,Season | | when was {} | latest:later/earliest:earlier
amount | +money 200 90000 | Amount,Sales,Total,Revenue,Order Value,Value | turnover,takings,income,sales,worth | how much did {} bring in ~,how much is {} worth ~,how much did {} sell ~,how much did {} make ~ | biggest:bigger/smallest:smaller,largest:larger/smallest:smaller,top earning:higher earning/lowest earning:lower earning
spent | +money 20 9000 | Amount,Cost,Spend,Expense,Fee | spending,outlay,expenses | how much did {} spend ~,how much did {} cost ~,how much was paid for {} ~ | costliest:costlier/cheapest:cheaper
profit | +money 5 9000 | Profit,Net Income,Margin | earnings,gain | how much did {} earn ~ | most profitable:more profitable/least profitable:less profitable
budget | +money 1000 90000 | Budget,Target,Quota,Forecast | allowance,goal | how much was planned for {} ~
debt | +money 100 50000 | Balance,Amount Due,Outstanding | debt | how much does {} owe ~
bonus | +money 200 9000 | Bonus,Commission,Tax,Freight,Discount
salary | money 30000 160000 | Salary,Annual Salary,Pay,Wage | income,compensation,earnings | how much does {} earn ~,what does {} make ~,how much is {} paid ~ | best paid:better paid/lowest paid:worse paid,highest paid:paid more/worst paid:paid less
price | money 5 3000 | Price,Unit Price,List Price,Retail Price,Rent | cost,price tag | how much is {} ~,what does {} cost ~,how much does {} go for ~ | most expensive:more expensive/cheapest:cheaper,priciest:pricier/least expensive:less expensive
cost_price | money 3 2000 | Unit Cost,Purchase Price,Wholesale Price | buying price | what do we pay for {} ~
sold | +count 1 400 units,pcs | Quantity,Qty,Units Sold,Units | volume,number sold | how many units did {} sell ~,how many {} were sold ~,how many pieces were ordered for {} ~ | best selling:better selling/worst selling:worse selling,most popular:more popular/least popular:less popular
stock | +count 0 900 units,pcs | Stock,On Hand,Inventory,Quantity in Stock | stock level,supply | how many {} are left ~,how many {} do we have ~ | best stocked:better stocked/scarcest:scarcer
min_stock | count 10 200 units | Reorder Level,Minimum Stock,Reorder Point | minimum,threshold
people | +count 3 9000 people | Headcount,Attendance,Population,Employees,Visitors | size,crowd | how many people does {} have ~,how many people came to {} ~ | largest:larger/smallest:smaller,busiest:busier/quietest:quieter
wins | +count 0 40 | Wins,Goals,Gold,Games Played | victories | how many times did {} win ~
points | +count 0 900 points | Points,Votes,Clicks,Views | tally
arrival | date | Check In,Arrival,Visit Date,Appointment | arrival date | when does {} arrive,when is {} coming,when did {} come | latest:later/earliest:earlier | arriving {}
nights | +count 1 14 nights,days | Nights,Days,Length of Stay | stay | how long is {} staying ~,how long did {} stay ~ | longest:longer/shortest:shorter
hours | +count 1 200 hours,days,min | Hours,Duration,Time Spent,Overtime | time,length | how long did {} take ~,how long did {} work ~ | longest:longer/shortest:shorter
distance | +count 5 3000 km,miles | Distance,Mileage,Length | range | how far is {} ~,how far did {} go ~ | farthest:farther/nearest:nearer,longest:longer/shortest:shorter
weight | +count 1 900 kg,lb,g | Weight,Net Weight,Mass,Load | heft | how much does {} weigh ~,what does {} weigh ~ | heaviest:heavier/lightest:lighter
area | count 20 4000 sqm,sqft | Area,Floor Area,Capacity | size,space | how big is {} ~,how large is {} ~ | biggest:bigger/smallest:smaller
height | count 150 300 cm,m | Height,Elevation | altitude | how tall is {} ~,how high is {} ~ | tallest:taller/shortest:shorter
speed | count 30 350 mph | Speed,Top Speed | pace | how fast is {} ~ | fastest:faster/slowest:slower
warranty | count 1 36 months,years | Warranty,Lead Time,Term | guarantee | how long is {} covered ~
age | count 18 65 years | Age | | how old is {} ~ | oldest:older/youngest:younger
score | count 35 100 | Score,Mark,Exam Score,Rating | result,grade | how did {} do ~,what did {} get ~ | best:better/worst:worse
math | count 30 100 | Math,Midterm,Reading
english | count 30 100 | Science,Final,Writing
rank | count 1 40 | Rank,Place,Position | standing | where did {} finish | lowest ranked:ranked lower/top ranked:ranked higher
rate | percent | Growth,Completion,Tax Rate,Share,Conversion Rate | percentage,rate
"""

# What a row is | (English has no words that count rows) | the columns that identify one | the others. * marks a form.
SUBJECTS = """
order,sale,deal,transaction | | order_id | date seller customer product region sold price amount paid channel remark
order,delivery,parcel,consignment | | order_id | customer country destination carrier weight amount sent shipped tracking
invoice,bill | | order_id | customer date deadline amount debt paid terms payment bonus
expense,claim,payment | | order_id | date handler department category spent paid supplier
record,row,entry | | | month store region amount spent profit budget people
record,sale,entry | | | date store product category sold amount payment
employee,person,worker | | name staff_id | gender department job born hired phone email salary city owner insured age
student,pupil | | student staff_id | gender course math english score rank teacher age
product,item | | product sku | category brand color cost_price price weight warranty supplier score
item,product,part | | | store product room stock min_stock cost_price owner
customer,client,company | | customer | contact phone email city country level seller amount debt terms account
project,task | | project sku | owner department hired deadline budget spent progress level rate hours
ticket,issue,request | | order_id | date customer owner level progress hours channel
store,branch,site | | store | city owner area people amount profit hired address
player,athlete | | player | team country job age height wins points rank year
team,club | | team | city teacher wins points rank people
book,title,film | | book | author category price year score sold
booking,guest,stay | | order_id | name room arrival nights price amount channel paid
trip,journey | | order_id | date player destination distance hours spent speed
*product,device,model | | product | sku brand country color weight height speed warranty price sent
*person,applicant,candidate | | name | gender born country phone email address job salary
"""

POOLS = {
    # Columns of other trades are named by a topic and an ending, as in Repair Cost. A header may also have a qualifier.
    "topic": "Repair,Cleaning,Parking,Harvest,Feed,Fuel,Storage,Packing,Training,Booking,Refund,Loan,Donation,Inspection,Catering,Printing,Hosting,License,Rental,Visit,Session,Energy,Water,Support,Audit,Renewal",
    "number ending": "Cost,Fee,Count,Hours,Days,Volume,Amount,Score",
    "text ending": "Type,Method,Plan,Zone,Class,Status",
    "person ending": "Lead,Officer,Contact",
    "date ending": "Date,Day",
    "qualifier": "Current,Actual,Main,Last,Primary",
    "surname": "Smith,Jones,Garcia,Chen,Patel,Kim,Brown,Miller,Davis,Lopez,Wilson,Moore,Clark,Young,Novak,Okafor,Rossi,Silva,Weber,Murphy,Khan,Ito",
    "given": "Anna,Ben,Carla,David,Emma,Frank,Grace,Henry,Ivy,Jack,Karen,Leo,Maria,Noah,Olivia,Paul,Rita,Sam,Tom,Uma,Victor,Wendy,Omar,Priya",
    "brand": "Summit,Blue River,Northwind,Apex,Maple,Orion,Harbor,Vertex,Sunrise,Granite,Falcon,Evergreen,Atlas,Pioneer,Silver Lake,Nova,Cedar,Redwood",
    "trade": "Foods,Systems,Logistics,Labs,Media,Motors,Supplies,Health,Retail,Energy",
    "legal": "Inc,Ltd,LLC,Co,Group,,",
    "city": "London,Paris,New York,Chicago,Toronto,Sydney,Madrid,Austin,Denver,Boston,Dublin,Osaka,Lagos,San Diego,Seattle,Oslo",
    "province": "Texas,Ohio,Ontario,Bavaria,Kent",
    "street": "Main St,Oak Avenue,High Street,Park Road,Elm Drive",
    "kind": "Wireless,Smart,Portable,Steel,Mini,Organic,Electric,Pro,Large,USB",
    "goods": "Speaker,Lamp,Kettle,Fan,Bottle,Towel,Chair,Desk,Laptop,Monitor,Cable,Charger,Camera,Router,Jacket,Backpack,Notebook,Drill,Valve,Pump,Tire,Coffee,Rice,Blender,Helmet,Sofa,Tablet,Stapler",
}
