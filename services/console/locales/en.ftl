### The console's words in English. zh.ftl has the same keys.

## Patterns of strftime

pattern-day = %-d %b %Y
pattern-time = %-d %b %Y, %H:%M %Z
pattern-moment = %-d %b %Y, %H:%M:%S %Z
pattern-clock = %H:%M:%S %Z

## Words of every page

menu = Main menu
skip = Skip to the content
sales = Sales
orders = Orders
books = Books
tills = Tills
blocked = Blocked users
webhooks = Webhooks
redeem-a-code = Redeem a code
times-in = Time zone:
live = Keep this page up to date
stale = This page is not up to date, because seckill does not answer or your session has ended.
offline = No answer came. What you typed is still here, and it is safe to try again.
all = All
none = none
never = Never
yes = yes
no = no
free = Free
no-price = Priced elsewhere
edit = Edit
copy = Copy
delete = Delete
finish = Done
go-back = Go back
to-start = To the start
try-again = Try again
see-them = See them
pages = Pages
first-page = First page
next-page = Next page
download-csv = Download as CSV
because = Reason: { $reason }
when-by = { $time } · { $by }
setting = { $name }: { $value }
change = { $name }: { $from } → { $to }
units = { $count } { $count ->
        [one] unit
       *[other] units
    }
units-of = { $count } × { $name }
units-left = { $count } left
units-used = { $count } { $count ->
        [one] unit
       *[other] units
    } used
units-refunded = { $count } refunded
pay-by = by { $time }
duration-seconds = { $count } { $count ->
        [one] second
       *[other] seconds
    }
duration-minutes = { $count } { $count ->
        [one] minute
       *[other] minutes
    }
duration-hours = { $count } { $count ->
        [one] hour
       *[other] hours
    }
duration-days = { $count } { $count ->
        [one] day
       *[other] days
    }
unit = Counted in
unit-seconds = seconds
unit-minutes = minutes
unit-hours = hours
unit-days = days
preferences = Time zone
    .button = Save
field-zone = Show times in
    .hint = The days of the books begin and end in this zone too.
zone-of-device = The zone of this device

## Headings of tables

column-action = Action
column-address = Address
column-amount = Amount
column-by = By
column-changes = What changes
column-column = Column
column-customer = Customer
column-day = Day
column-event = Event
column-failed = Failed
column-rule = What is needed
column-fault = What is wrong
column-last-error = Last error
column-last-success = Last delivered
column-last-used = Last used
column-net = Takings
column-next-try = Next try
column-order = Order
column-ordered = Ordered at
column-paid = Paid
column-place = Place
column-quantity = Units
column-reason = Reason
column-reference = Reference
column-refunded = Refunded
column-row = Row
column-since = Since
column-state = State
column-stops = Cannot
column-store = Store
column-ticket = Ticket
column-till = Till
column-time = Time
column-tries = Tries
column-type = Type
column-until = Until
column-used = Used
column-used-value = Value used
column-user = User
column-voucher = Voucher
column-voucher-id = Voucher id
column-currency = Currency
column-waiting = Waiting

## Errors in forms

optional = optional
required = Fill this in.
invalid = This cannot be used. Check it for a slip.
too-long = This can have up to { $most } characters.
not-whole = Enter a whole number from { $least } to { $most }, in plain digits.
not-an-amount = Enter an amount such as { $example }, with no sign and no mark between thousands.
not-a-day = Choose a day.
not-a-time = Choose a day and a time.
clocks-change = The clocks change then in { $zone }, so this time comes twice or not at all. Choose another.
has-passed = This time has passed.
form-was-sent = This form has already been carried out. Press again only if it should be done a second time.
again =
    .button = Try again

## Pages that could not be shown

trouble-away = seckill does not answer
    .cause = The service behind these pages is away or busy. Try again in a moment.
trouble-unsent = No answer came
    .cause = The service is away or busy, so this may not have been saved. What you typed is kept, and it is safe to try again.
trouble-signed-out = Your session has ended
    .cause = Your session has ended, so nothing was saved. What you typed is kept. Sign in again in another tab, and then try again here.
trouble-forbidden = You may not do this
    .cause = Your account does not have this right. Ask whoever manages the shop's accounts.
trouble-not-found = There is no such page
    .cause = Check the address. What it led to may have been deleted.
trouble-refused = This could not be done
trouble-foreign = This form came from elsewhere
    .cause = Nothing was changed. The console takes forms only at { $address }. If you should reach it by another address, ask your operator to put that into SECKILL_CONSOLE_URL.
trouble-too-large = This is too large
    .cause = This is too large, or it did not arrive whole, so nothing was changed. A spreadsheet can have up to 8 MB.
trouble-broken = Something went wrong
    .cause = The fault is ours, and it is in the operator's log. It is safe to try again.

## The api's refusals, where staff need other words than buyers

refused-already_ordered = This customer already has an order for this voucher.
refused-sold_out = No unit is free. Add units to the voucher first.
refused-not_enough_left = That is more than the { $available } that { $available ->
        [one] is
       *[other] are
    } left.
refused-limit_reached = This customer already has an order in this voucher's group.
refused-user_blocked = This account is blocked.
refused-total_below_sold = This is fewer than the units that are already sold.
refused-edit_conflict = Someone has just changed this voucher. Try again.
refused-voucher_has_orders = This voucher has had orders or entries, so it cannot be deleted. Call it off, or give it an end.
refused-draw_committed = The draw has tickets, so its start, its kind and its seed can no longer be changed.
refused-paused = The shop is halted. Lift the halt first.
refused-not_started = The draw takes entries until the sale starts. Enter the seed after that.
refused-rate_limited = There were too many tries. Wait a few seconds, and try again.
refused-invalid_request = Something here cannot be used. Check it, or ask for less at once.

## Signing in

sign-in = Sign in to seckill
    .button = Sign in
sign-in-again = Sign in again
sign-out = Sign out
session-ended = Your session has ended. Sign in again to go on.
sign-in-staff = Staff
    .service = Use your account with the shop.
    .link = Open the sign-in link that your operator has sent you. If it has run out, ask for a new one.
sign-in-cashiers = Cashiers
    .says = A till needs no account. It is paired once, with a code from an admin.
    .button = Open the till
enter = Sign in with a link
    .open = Paste a link
    .button = Sign in
field-link = Your sign-in link
    .invalid = This link has run out, or it is not whole. Ask for a new one.
not-signed-in = You are not signed in
    .login_away = The login service does not answer as it should. Try again in a moment, and tell your operator if that fails too.
    .stale = This sign-in took too long, or it was begun in another browser.
    .denied = The login service has not let you in.
    .token_refused = seckill does not accept this sign-in. If a new try fails too, ask your operator to check the api's settings for tokens.
signed-out = You are signed out.
    .here-only = You may still be signed in at the shop's login service. On a shared computer, close the browser too.
no-access = Nothing here is for this account
    .says = You are signed in as { $name }, who has no rights in seckill. Ask whoever manages the shop's accounts, or sign out and use another.

## The halt

halted = The shop is halted, and nobody can buy. { $by } halted it at { $since }. Reason: { $reason }
halted-with-tills = The shop and its tills are halted, and nobody can buy or redeem. { $by } halted it at { $since }. Reason: { $reason }
halt = Halt the shop
    .says = Every sale stops at once. Nobody can buy or join a line, no draw is made, and no order runs out of time. Payments and refunds go on. You can resume at any time.
    .button = Halt the shop now
    .done = You have halted the shop.
    .already = The shop is already halted, so nothing was changed.
halt-tills-too = Halt the tills too
    .says = No code can then be redeemed until you resume the shop.
    .button = Halt the tills now
    .done = You have halted the tills too.
field-reason = Reason
    .hint = For your colleagues. Customers never see it.
field-tills = Stop the tills too, so that no code can be redeemed
resume = Resume the shop
    .says = Every sale goes on as it was. Unpaid orders get back the time to pay that they had.
    .after-loss = seckill has halted the shop by itself, because its database has lost changes. If you resume before your operator has put them back, lost units are sold a second time and used codes work again.
    .changed = The halt has changed since this page was opened. Read its reason above, and press again if the shop should still resume.
    .button = Resume the shop
    .done = The shop is open again.
field-accepts_loss = The operator has said that the shop can resume

## Sales

overview = Overview
sales-now = Now
sales-coming = Coming
sales-over = Over
more-sales = All: { $state }
no-sales = There is no voucher yet.
    .next = Press “New voucher” to put one on sale, or import many from a spreadsheet.
no-sales-to-see = No voucher is in the shop's list.
    .next = Vouchers show here once an admin has listed them. For one that is not listed, search for its id.
no-such-sales = No voucher is in this state.
    .next = The overview has the others.
sale-is-open = On sale
sale-is-paused = Paused
sale-is-sold_out = Sold out
sale-is-scheduled = Not started
sale-is-ended = Ended
sale-is-cancelled = Called off
sale-is-halted = Halted
mark-draw = Draw
mark-waitlist = Waiting list
mark-members = Members
mark-test = Rehearsal
mark-unlisted = Not listed
sold-of = { $sold } of { $total } sold
when =
    .starts = Starts { $time }
    .ends = Ends { $time }
    .ended = Ended { $time }
    .called-off = Called off { $time }
    .no-end = Has no end
tab-live = Live
tab-line = Line
tab-history = History
revenue = Takings
after-refunds = after refunds of { $amount }
in-orders = units, in { $count } { $count ->
        [one] order
       *[other] orders
    }
unpaid = Unpaid
given-out = Given out
at-the-till = units, at the tills
in-line = In line
    .note = customers who wait for a unit
backlog = Backlog
    .note = orders that are being processed
orders-over-time = Orders over time
    .sold-out = Orders, sold out at { $time }
curve = The orders rose to { $count } between { $from } and { $to }.
figures-are-coming = The other figures are on their way. While a crowd is buying, they take a few seconds.
refund-paid-orders = This offer was called off. Its paid orders stay paid until each is refunded.
terms = Terms
nobody-in-line = Nobody is in the line.
    .next = Customers join it in your shop.
entry-is-waiting = Waiting
entry-is-served = Got an order
entry-is-left = Left
entry-is-closed = Closed
see-order = See the order
voucher-was-created = Created
voucher-was-updated = Changed
voucher-was-deleted = Deleted
voucher-was-cancelled = Called off
voucher-was-drawn = The draw was made
pause-sale = Pause
    .done = The sale is paused. Nobody can buy until you resume it.
resume-sale = Resume
    .done = The sale is no longer paused.
restock = Add units
    .says = The voucher has { $total } { $total ->
            [one] unit
           *[other] units
        }, with { $left } left. New units are on sale at once, and go first to anyone who waits in its line.
    .button = Add these units
    .changed = The total has changed since this page was opened, and is now { $total }. Press again to add to that.
    .done = You have added { $count } { $count ->
            [one] unit
           *[other] units
        }, and the voucher now has { $total }. Anyone who waits in its line is served first.
    .already = The voucher now has { $total }, since { $count } { $count ->
            [one] unit has
           *[other] units have
        } already been added. Nothing was added a second time.
field-units = Units to add
grant = Give a customer an order
    .open = Give an order
    .says = The customer gets an order at once, ahead of any line, out of the { $left } that { $left ->
            [one] is
           *[other] are
        } left. They still have to pay for it ({ $price } a unit).
    .free = The customer gets an order at once, ahead of any line, out of the { $left } that { $left ->
            [one] is
           *[other] are
        } left. It is free, so its code works at once.
    .button = Give the order
    .done = The customer has this order now.
field-user_id = User id
    .hint = Exactly as your shop's login has it.
field-quantity = Units
call-off = Call this offer off
    .open = Call off
    .says = “{ $name }” ends for good, with { $sold } sold. Its line closes, its unpaid and free orders are cancelled, and no till takes its codes any more. Paid orders stay until you refund each. This cannot be undone. To stop only for a while, pause the sale.
    .button = Call it off for good
    .done = The offer is called off.
delete-voucher = Delete this voucher
    .says = “{ $name }” will be deleted for good. That works only if nobody has ever ordered it or joined its line.
    .button = Delete it
    .done = The voucher is deleted.
sale-draw =
    .open = The draw takes entries until the start, and has { $count } { $count ->
            [one] ticket
           *[other] tickets
        } so far.
    .needs-seed = The draw has { $count } { $count ->
            [one] ticket
           *[other] tickets
        }, and waits for its seed. Nobody gets a unit until that is entered.
    .awaits-drand = The draw has { $count } { $count ->
            [one] ticket
           *[other] tickets
        }. It is made by itself about a minute after the start, when drand has published its number.
    .under-way = The draw has { $count } { $count ->
            [one] ticket
           *[other] tickets
        }, and is being made.
    .made = The draw has been made, with { $count } { $count ->
            [one] ticket
           *[other] tickets
        }.
public-page = Its public page
seed = Enter the seed
    .says = The draw was promised to use this number: { $source }. Enter it exactly as that says. The draw is made at once, and it cannot be made again.
    .of-drand = This draw is made by itself. Only if seckill cannot reach drand, paste the signature of round { $number } here. It is checked, and the draw is then made for good.
    .differs = The two do not agree.
    .button = Make the draw
    .done = The draw has been made.
field-seed = The seed
field-seed_again = The seed once more
field-signature = The round's signature
    .invalid = This is not the signature of that round.

## A voucher's terms

new-voucher = New voucher
    .button = Create the voucher
    .copied = This copy starts paused, and has none of the times that have passed.
    .done = The voucher is created.
    .already = This voucher had already been created, so there is no second one. Check its terms below.
new-voucher-total = Units in all
copy-of = { $name } (copy)
edit-voucher = Edit the voucher
    .says = A new price or time to pay is for new orders only. The terms at the till change for every order.
    .button = Save the changes
    .conflict = Nothing was saved, because someone else has changed the same thing. See below.
    .done = Your changes are saved.
    .done-with-time = Your changes are saved. An unpaid order now goes back on sale after { $time }.
changed-meanwhile = Someone has changed this to “{ $value }”. Save again to replace that with yours.
limits-are-fixed = This voucher has orders or entries, so its group and its limit for each person can no longer be changed.
called-off-is-fixed = This offer was called off, so only its name, its place in the shop's list and your own values can be changed. To sell it again, make a copy.
group-offer = The offer
group-times = The sale
group-till = At the till
group-line = Waiting list or draw
group-limits = Who may buy
group-rest = More
field-name = Name
    .hint = Customers and cashiers see it.
field-price = Price of one unit
    .short = Price
    .hint = Enter 0 if it is free.
field-currency = Currency
    .hint = Its three letters, such as CNY or EUR.
    .invalid = Enter the three letters of a currency, such as CNY, EUR or USD.
field-price_is_elsewhere = Our shop keeps this price in another system
price-is-needed = Enter a price, or 0 if the voucher is free.
price-is-in-both = Either empty the price, or take this tick away.
field-total = Units in all
    .hint = Those already sold count too.
field-max_quantity = Most units in one order
field-starts_at = Starts
    .hint = If this is empty, the sale starts at once.
    .invalid = A draw needs a start that is still to come.
field-ends_at = Ends
    .hint = If this is empty, the sale has no end.
    .invalid = The end must be later than the start.
field-pay_within_seconds = Time to pay
    .hint = An unpaid order then goes back on sale. Empty means no limit.
field-paused = Keep it paused, so that nobody can buy yet
    .short = Paused
field-redeem_from = Codes work from
    .hint = If this is empty, they work at once.
    .invalid = This must be earlier than the last moment for codes.
field-redeem_until = Codes work until
    .hint = The sale and the time to pay end then at the latest.
    .invalid = This must be in the future, and later than the start of the sale.
field-stores = Only at these stores
    .hint = Their short names as the tills have them, with commas between. Empty means every store.
    .invalid = Enter up to 1,000 short names with commas between. A name has letters from a to z, digits, - and _, and no spaces.
store-twice = The store { $store } is there twice, in different letters.
field-line = How are the units given out?
    .short = Line
    .invalid = A seed needs a draw, and a voucher for which customers have queued cannot get a draw.
line-choice-off = First come, first served
line-choice-waitlist = First come, and then a waiting list for units that come back
line-choice-draw = By a draw among all who enter before the start
line-is-off = none
line-is-waitlist = waiting list
line-is-draw = draw
field-seed_kind = For a draw: what decides it?
seed-choice-none = A secret number that seckill keeps
seed-choice-drand = Also a public random number from drand, so that not even the shop knows the result
seed-choice-named = Also a public number that I name below, and enter after the start
field-seed_source = The public number that you will enter
    .short = Seed
    .hint = Say which it is and how it is written, such as “Friday's closing index, with two decimals”.
    .invalid = Describe the number in your own words, which must not begin with “drand:”.
seed-source-goes-with-choice = Fill this in if you have chosen the third answer above, and otherwise leave it empty.
drand-round = drand, round { $number }
field-line_pay_within_seconds = Time to pay for winners from the line
    .hint = They may be asleep when their turn comes. Empty means the usual time to pay.
field-members = Only for members with this role
    .short = Members
    .hint = As your login names it, such as club:gold.
field-members_until = Open to all from
    .hint = If this is empty, it stays for members.
members-until = { $scope }, until { $time }
field-one_per = One for each person, known by
    .hint = What your login knows of a person, such as phone_number or email. Accounts that share it count as one.
    .invalid = Enter up to three different names, such as phone_number, email.
field-group = Group
    .hint = A customer can have only one of the vouchers in a group.
    .invalid = Use letters from a to z, digits, - and _, and no spaces.
field-max_rebuys = Second chances
    .hint = How often a customer may buy again after an order has ended unused.
field-listed = Show it in the shop's list
    .short = In the shop's list
field-test = It is a rehearsal, and stays out of the lists and the books
    .short = Rehearsal
field-metadata = Your own values
own-key = Own value { $number }: its name
own-value = Own value { $number }: its text, which anyone can read
own-key-twice = This name is there twice.
field-id = Id
    .hint = How your shop's programs name the voucher. If this is empty, it gets one.
    .invalid = Use up to 64 letters from a to z, digits, - and _, and no spaces.
id-is-taken = There already is a voucher with the id { $id }. Enter another.

## Spreadsheets

import = Import a spreadsheet
    .says = Choose an Excel, OpenDocument or CSV file of up to { $most } MB, with a row for each voucher. You will see what it would change before anything is changed. Its times are read as { $zone }.
    .columns = A new voucher needs the columns id, name and total. The example has the other usual ones. An empty cell leaves a stored value as it is.
    .example = Download an example
    .example-name = A cup of coffee
    .button = Show what would change
    .apply = Make these changes
    .no-file = Choose a file that is not empty.
    .plan = Nothing has been changed yet. Vouchers to create: { $new }. To change: { $changed }. Unchanged: { $unchanged }.
    .plan-has-changed = Nothing more was applied, because the changes are no longer those that you saw. A colleague has edited a voucher, or an earlier try has got part of the way. Vouchers to create: { $new }. To change: { $changed }. Unchanged: { $unchanged }.
    .agrees = There is nothing to change. The shop already has the file's { $count } { $count ->
            [one] voucher
           *[other] vouchers
        }.
    .faults = The file has { $count } { $count ->
            [one] fault
           *[other] faults
        }, so nothing was changed. Mend it, and choose it again below.
    .partly = The file was imported, apart from { $count } { $count ->
            [one] row
           *[other] rows
        }. Press the button below to see what is left.
    .is-cut = These are the first { $most } of { $count } changes.
    .notes = What is left as it is
    .new = New
    .new-on-sale = New, on sale at once
    .changed = Changed
    .changed-on-sale = Changed while on sale
    .done = The spreadsheet is imported. Vouchers created: { $new }. Changed: { $changed }.
cells-hold =
    .id = Letters from a to z, digits, - and _, once in the file
    .currency = Three letters, such as CNY
    .text = Up to 200 characters
    .count = A whole number, in plain digits
    .price = An amount such as 19.90, with no sign
    .time = A day and a time, such as 2027-11-11 10:00
    .duration = A number of seconds
    .flag = TRUE or FALSE
    .line = off, waitlist or draw
    .stores = Short names of stores, with commas between
    .file = An .xlsx, .ods or UTF-8 CSV file with a row of English headings, such as id, name, total, price and currency
import-options = Options
field-file = Spreadsheet
import-other-file = Another file, which is shown before it changes anything
field-sheet = Sheet
    .hint = Only needed if several sheets of the file have vouchers.
field-overwrite = Overwrite
    .hint = Also set back what someone has changed or deleted since.

## Orders

search = Search
    .hint = Customer, order, payment, code
    .for = For “{ $text }”
found-nothing = Nothing was found.
    .next = Enter a whole user id, order id, payment reference or code, just as it is written. A recent voucher is also found by its name, and any voucher by its id.
order = Order
order-id = Order id
order-of = { $count } × { $name }, for { $customer }
no-orders = There is no order yet.
    .next = Orders show here as customers buy in your shop. An admin can also press “Give an order” on a voucher's page.
no-such-orders = No order is in this state.
    .next = Choose “All” to see the others.
order-is-reserved = Just won
order-is-confirmed = Awaiting payment
order-is-ready = Ready to use
order-is-paid = Paid
order-is-used = Used
order-is-cancelled = Cancelled
order-is-expired = Not paid in time
order-is-refunded = Refunded
orders-that-are-reserved = Just won
orders-that-are-confirmed = Unpaid or free
orders-that-are-paid = Paid
orders-that-are-cancelled = Cancelled
orders-that-are-expired = Not paid in time
orders-that-are-refunded = Refunded
standing =
    .reserved = The customer has won it. It will be confirmed in a moment.
    .confirmed = The customer has to pay by { $time }.
    .unpaid = The customer has yet to pay, and has no deadline.
    .usable = { $left } of { $count } can still be used.
    .used = Nothing is left to use.
    .called-off = The offer was called off, so its code no longer works.
    .too-late = The time to use it has passed, with { $left } of { $count } unused.
    .cancelled = It was cancelled, so it has no code.
    .expired = It was not paid in time, and its units went back on sale.
    .refunded = It was refunded, so its code no longer works.
payment-bought-nothing = The customer has paid { $amount } for nothing: the payment { $reference } came when its order had ended or was already paid, or it had the wrong amount. Look it up at your payment provider, and return it there unless that has been done.
story = What has happened
step-purchase = Won in the sale
step-line = Won from the line
step-grant = Given by staff
step-confirmed = Confirmed
step-paid = Paid
step-payment_refused = A payment came that the order could not take
step-deadline-moved = Got a new deadline to pay
step-updated = Changed
step-cancelled = Cancelled
step-expired = Not paid in time
step-refunded = Refunded
step-partly_refunded = Partly refunded
step-redeemed = Used at a till
step-redemption_undone = A use was undone
step-code_read = Staff looked at the code
step-code_replaced = Got a new code
new-deadline = To be paid by { $time }
at-store = store { $store }
with-reference = reference { $reference }
extend = Give more time to pay
    .open = Give more time
    .says = The present deadline is { $time }.
    .button = Give this time
    .done = The customer can now pay until { $time }.
    .too-early = Choose a time after the present deadline, { $time }.
field-pay_by = New deadline
    .invalid = The deadline can be a year after the order at most, and no later than the day on which its code stops working.
pay = Record a payment
    .open = Record a payment
    .says = Do this only if the shop has received the money ({ $amount }). The order is then paid, and its code works. Only a refund takes that back.
    .button = Record the payment
    .done = The payment is recorded.
field-payment_reference = Payment reference
    .hint = The number of the receipt, or your payment provider's id for the payment.
cancel = Cancel this order
    .open = Cancel the order
    .says = The customer loses the order, and { $count } { $count ->
            [one] unit goes
           *[other] units go
        } back on sale at once. This cannot be undone.
    .button = Cancel the order
    .done = The order is cancelled.
refund = Refund this order
    .open = Refund
    .says = The order has { $left } unused { $left ->
            [one] unit
           *[other] units
        }. Those that you refund can no longer be used, and that cannot be undone. seckill only records the refund: return the money of the payment { $payment } through your payment provider.
    .choice = { $count } { $count ->
            [one] unit
           *[other] units
        }, { $amount }
    .button = Record the refund
    .done = You have refunded { $count } { $count ->
            [one] unit
           *[other] units
        }. Now return { $amount } of the payment { $payment } through your payment provider.
    .already = An earlier try of this form has already recorded a refund. Go back to the order to see it.
refund-quantity = How much?
refund-reference = Reference of the refund
    .hint = If your payment provider has given it one. Otherwise leave this empty.
    .invalid = Another refund of this order has this reference.
field-restock = Put the units back on sale
code = Show the code
    .open = Show the code
    .says = Whoever has the code can use the order, so give it only to the customer. The order's story will say that you have seen it.
    .button = Show the code
new-code = Give the order a new code
    .open = New code
    .says = The old code stops working at once and for good, so do this if it was lost or shown to others. The customer finds the new one in your shop.
    .changed = The order has changed since this page was opened, and may already have a new code. Look at its story, or press again for another.
    .button = Replace the code
the-code = The order's code
    .says = A till can scan the picture, or the cashier can type the letters.
    .picture = The code as a QR code
the-new-code = The order's new code
undo = Undo this use
    .open = Undo
    .says = The units can then be used again, so do this only if the customer has not got the goods.
    .button = Undo the use
    .done = The use is undone.

## Customers

erased-customer = An erased customer
customer-has = A customer with { $count } { $count ->
        [one] order
       *[other] orders
    }
customer-has-no-orders = This customer has no order.
    .next = An admin can give them one, on a voucher's page.
download-record = Download the whole record
record-is-cut = Each list here has its latest { $most } rows. The download has more.
places-in-lines = Waiting lists and draws
is-blocked = This user is blocked. Cannot: { $stops }. Until: { $until }. Reason: { $reason }
nobody-blocked = Nobody is blocked.
    .next = Block a user to stop a bot from buying, or to take a colleague's rights away at once.
until-lifted = No end
stops-both = Buy, or act as staff
stops-buying = Buy
stops-powers = Act as staff
block = Block a user
    .open = Block
    .says = The block holds at once, on every voucher. Orders that the user already has stay. You can lift it at any time.
    .oneself = You cannot block yourself.
    .button = Block the user
    .done = { $name } is blocked.
    .already = This user is already blocked. To change that block, lift it first.
field-until = Until
    .hint = If this is empty, the block lasts until it is lifted.
field-stops = What can they no longer do?
unblock = Lift the block
    .says = { $name } can then buy again, and gets back any rights as staff.
    .button = Lift the block
    .done = { $name } is no longer blocked.
erase = Erase this customer
    .open = Erase
    .says = The id { $name } is replaced with a random one wherever seckill has it, and the customer leaves every line. Unpaid orders that are cancelled: { $unpaid }. Paid or free orders that stay, with no name: { $kept }. Refund those first if they will not be used, since you cannot find them by this id afterwards. This cannot be undone.
    .blocked = This user is blocked, and the block needs their id. Lift it first.
    .button = Erase for good
    .done = The customer is erased from { $orders } { $orders ->
            [one] order
           *[other] orders
        }. Paid or free orders that stay: { $kept }.

## The books

totals = Totals
journal = Journal
period = Period
today = Today
yesterday = Yesterday
last-seven-days = Last 7 days
this-month = This month
last-month = Last month
books-of =
    .day = { $day }, in { $zone }
    .days = { $from } to { $to }, in { $zone }
    .any-time = At any time
filter =
    .button = Show
invalid-filter = The period or another choice cannot be used. Go back, and check them.
ends-before-start = The last day is before the first.
field-from = First day
field-to = Last day
field-voucher_id = Voucher
field-store = Store
field-type = Type
field-reference = Reference
field-by = A row for each
    .invalid = That would be too many rows. Choose fewer days, or less detail.
by-voucher = Voucher
by-day = Day
by-store = Store
by-day-store = Day and store
by-day-voucher = Day and voucher
by-day-store-voucher = Day, store and voucher
no-store = Not at a store
net-means = payments less refunds
payments = { $count } { $count ->
        [one] payment
       *[other] payments
    }
refunds = { $count } { $count ->
        [one] refund
       *[other] refunds
    }
refused-payments = { $count } { $count ->
        [one] payment
       *[other] payments
    } came that an order could not take. Each order's page says whether that money has to go back.
totals-are-cut = These are the first { $most } of { $count } rows. The sums above and the CSV file have them all.
no-entries = Nothing was paid, refunded or used then.
    .next = Choose other days, or empty the other fields.
entry-payment = Payment
entry-refused_payment = Paid for nothing
entry-refund = Refund
entry-redemption = Use
entry-undo = Use undone

## An admin's tills

no-tills = There is no till yet.
    .next = Press “Add a till”, and scan the picture with the cashier's phone.
till-called = Till { $id }
till-is-paired = Paired
till-is-unpaired = Waits to be paired
till-is-lapsed = Never paired
till-is-revoked = Revoked
new-till = Add a till
    .says = A till is a phone or a computer that redeems codes for one store. Have it at hand, because you pair it in the next step.
    .button = Show the pairing code
new-till-name = Name of the till
    .hint = Such as “Front desk”.
new-till-store = Short name of its store
    .hint = Such as “airport”. The books are summed by it, so write it alike for all tills of the store.
    .invalid = Use letters from a to z, digits, - and _, and no spaces.
store-is-written = Other tills write this store as { $store }. Write it alike.
till-exists = This store already has a till of this name. Choose another name, or revoke that till first.
pair-it = Pair “{ $name }”
    .says = Point the camera of the cashier's phone at this picture, and open the link. It works once, for 15 minutes, and is not shown again.
    .or = You can also open { $address } on the device, and type the letters.
    .is-local = The console is only on this computer, so a phone cannot use this picture until your operator gives the console a public address. To try a till here, use the address below. The code works once, for 15 minutes.
pairing-picture = The pairing code as a QR code
revoke = Revoke this till
    .open = Revoke
    .says = “{ $name }” can redeem nothing from now on. What it has redeemed stays in the books. This cannot be undone, but the device can be paired again as a new till.
    .button = Revoke the till
    .done = “{ $name }” is revoked.

## The till

pair = Pair this device
    .says = An admin adds a till under “Tills”, and gets a picture. Point this phone's camera app at it, or type the code below it here. This device then stays signed in.
    .label = Pairing code
    .button = Pair
    .wrong = This pairing code does not work. A code works once, and for 15 minutes, so ask an admin for a new one.
    .already = This device is already the till “{ $name }” of { $store }. Pairing it again replaces that.
    .done = This device is now the till “{ $name }”. Keep this page as a bookmark.
    .mistyped = A pairing code has 16 letters and digits. Check it, and try again.
till = Till
    .at = { $name } · { $store }
    .camera = Scan with the camera
    .label = Or scan or type the customer's code
    .button = Check
stop-camera = Stop the camera
no-camera = The camera cannot be used. Allow it for this page in the browser's settings, or type the code.
till-good-for = This code is good for
till-left = { $left } of { $count } left
till-how-many = How many now?
till-redeem = Redeem
till-yes = YES
    .stored = Hand it over. Recorded at { $time }.
    .earlier = This till has already recorded it, at { $time }. Hand it over only if you have not done so.
    .left = { $left ->
            [0] That was its last unit.
           *[other] The code has { $left } more.
        }
till-no = NO
    .not-a-code = This is not a voucher's code.
    .looks-like = A code has 16 letters and digits. Check it, and try again.
    .code_not_found = This code is not known.
    .may-be-replaced = It may be mistyped, or the customer may have a newer one.
    .already_redeemed = Nothing is left on this code.
    .not_enough_left = This code has only { $available } left.
    .wrong_store = This voucher is not good at this store.
    .redemption_not_started = It is too early for this voucher.
    .redemption_ended = This voucher has run out.
    .redemption_undone = This use was undone. Scan the code again.
    .order_cancelled = This order was cancelled.
    .order_refunded = This order was refunded.
    .voucher_cancelled = The shop has called this offer off.
    .halted = The shop has halted all tills. Try again later.
    .used-at = It was last used at { $time }.
    .good-from = It is good from { $time }.
till-wait = WAIT
    .unchecked = The code could not be checked. Hand nothing over, and press “Check” again.
till-no-answer = No answer came. Hand nothing over yet, and try again. That never uses a second unit.
till-is-busy = Wait for the answer, and then scan the next code again.
till-revoked = This till has been revoked. Ask an admin for a new pairing code.
till-last = Last use: { $what }, at { $time }
till-undo = Undo this use
    .open = A mistake? Undo this
    .says = This undoes { $what }, from { $time }. The customer can then use it again, so do this only if they have not got the goods.
    .too-late = A till can undo a use for 15 minutes. Ask support to undo this one.
    .button = Undo the use
    .done = The use is undone. The code can be used again.

## Webhooks

no-webhooks = There is no webhook yet.
    .next = A webhook tells your shop's programs of every change. Ask your developer for its address, and add it here.
webhook-is-active = Working
webhook-is-paused = Paused
    .advice = Its events wait until you resume it, for about a week at most.
webhook-is-failing = Failing
    .advice = The address does not take its events. seckill keeps trying. Show the last error to your developer.
webhook-is-gone = Switched off
    .advice = The address has answered that it is gone, so nothing is sent. Resume it when it is back, or delete it.
webhook-is-full = Too many failures
    .advice = New events wait until the failed ones are delivered or discarded.
webhook-is-unattended = Not being sent
    .advice = No notifier is sending its events. If this stays so for more than a few seconds, tell your operator.
webhook-missed = { $count } { $count ->
        [one] event was
       *[other] events were
    } too old to be sent, and { $count ->
        [one] is
       *[other] are
    } lost for this address.
behind-by = the oldest for { $time }
retrying = Being tried again
given-up = Given up
events = Events
all-events = All
failed-deliveries = Failed deliveries
no-failures = No delivery has failed.
    .next = Press “Send a test” to see whether the address answers.
new-webhook = Add a webhook
    .says = From now on, seckill sends events to this address. They name your customers by their ids.
    .button = Add the webhook
field-url = Address
    .hint = Such as https://shop.example/seckill
    .invalid = Enter a public address that begins with https://, with its real password if it has one. A private address works only if your operator has allowed it.
webhook-exists = There already is a webhook with this address. Edit that one, or give it a new secret.
webhook-events = Only some events (with no tick, it gets all)
event-order-reserved = An order is won
event-order-confirmed = An order is confirmed
event-order-paid = An order is paid
event-order-cancelled = An order is cancelled
event-order-expired = An order is not paid in time
event-order-refunded = An order is refunded
event-order-partly_refunded = An order is partly refunded
event-order-redeemed = An order is used
event-order-redemption_undone = A use is undone
event-order-updated = An order changes otherwise
event-voucher-created = A voucher is created
event-voucher-updated = A voucher is changed
event-voucher-deleted = A voucher is deleted
event-voucher-cancelled = A voucher is called off
event-voucher-sold_out = A voucher is sold out
event-voucher-back_in_stock = A voucher is back in stock
event-voucher-drawn = A draw is made
event-entry-joined = A customer joins a line
event-entry-left = A customer leaves a line
webhook-secret = The webhook's secret
    .says = Give this to your developer, whose program checks each event with it. Copy it now, because it is not shown again.
edit-webhook = Edit the webhook
    .says = Failed deliveries of events that you take away are discarded.
    .button = Save the changes
    .done = Your changes are saved.
test-webhook = Send a test
    .done = A test is on its way. Its outcome shows below in a few seconds.
retry-webhook = Send them again now
    .done = The failed deliveries are being sent again.
pause-webhook = Pause
    .done = The webhook is paused.
resume-webhook = Resume
    .done = The webhook is resumed.
rotate = Give the webhook a new secret
    .open = New secret
    .says = The old secret goes on working for a day. Your developer has that long to put the new one in.
    .button = Make a new secret
field-has_leaked = The old secret has leaked, so end it at once
discard = Discard what was given up
    .open = Discard those given up
    .says = The events that seckill has given up will never be sent to { $name }. This cannot be undone.
    .button = Discard them
    .done = They are discarded.
delete-webhook = Delete this webhook
    .says = Nothing more is sent to { $name }, not even the events that are waiting or have failed. This cannot be undone.
    .button = Delete it
    .done = The webhook is deleted.

## A draw's public page

draw-of = The draw for “{ $name }”
draw-not-made = The draw has not been made yet, and has { $count } { $count ->
        [one] ticket
       *[other] tickets
    }. Entries close at { $start }. Keep the commitment below, so that you can check the result.
draw-called-off = The shop has called this offer off, so the draw among its { $count } { $count ->
        [one] ticket
       *[other] tickets
    } is not made.
draw-was-called-off = The shop has called this offer off since, so no ticket gets a unit.
draw-is-false = The record of this draw does not agree with its commitment, so its result cannot be trusted.
draw-made = It was made on { $at }, with { $count } { $count ->
        [one] ticket
       *[other] tickets
    } for { $units } { $units ->
        [one] unit
       *[other] units
    }.
check-ticket = Check your ticket
    .button = Check
field-ticket = Your ticket's number
    .invalid = Enter the number of your ticket, in digits.
field-commitment = The commitment from your entry, if you want to compare it
ticket-has-rank = Ticket { $ticket } has place { $rank } of { $count }. Units are offered in the order of the places, and the shop tells you if you have got one.
    .among-first = Ticket { $ticket } has place { $rank } of { $count }, so it is among the first { $units }, who are offered the units. The shop tells you once you have your order.
    .later = Ticket { $ticket } has place { $rank } of { $count }, so it is not among the first { $units }. It may still get a unit if earlier winners do not pay.
same-commitment = The commitment is the one that you kept.
no-such-ticket = The draw has { $count } { $count ->
        [one] ticket
       *[other] tickets
    }, so there is no ticket { $ticket }. Check the number on your entry.
another-commitment = The commitment that you kept is not this draw's. Check that you have copied it whole. If you have, the draw is not the one that you entered.
first-places = The first places
draw-proof = How this can be checked
    .says = Before anyone entered, the shop published the commitment, which is the fingerprint of a secret number. That number decides the order of the tickets, so the order could not be changed afterwards.
    .seeded = A public number, the seed, goes into the order too, so nobody knew it while entries were open. This page is the shop's own. A programmer can check the record without trusting it, with the command “seckill draw verify”.
    .unseeded = The shop has kept the secret, so it could know the order beforehand. This page is the shop's own. A programmer can check the record without trusting it, with the command “seckill draw verify”.
    .download = Download the record
draw-commitment = Commitment
draw-secret = Secret number
draw-seed-source = Source of the seed
draw-seed = Seed
draw-signature = Signature of drand
