name: suite/banking77

task:
  name: banking77
  description: Classify each message to a bank's customer support by what the customer needs.
  labels:
    - activate my card
    - age limit
    - apple pay or google pay
    - atm support
    - automatic top up
    - balance not updated after bank transfer
    - balance not updated after cheque or cash deposit
    - beneficiary not allowed
    - cancel transfer
    - card about to expire
    - card acceptance
    - card arrival
    - card delivery estimate
    - card linking
    - card not working
    - card payment fee charged
    - card payment not recognised
    - card payment wrong exchange rate
    - card swallowed
    - cash withdrawal charge
    - cash withdrawal not recognised
    - change pin
    - compromised card
    - contactless not working
    - country support
    - declined card payment
    - declined cash withdrawal
    - declined transfer
    - direct debit payment not recognised
    - disposable card limits
    - edit personal details
    - exchange charge
    - exchange rate
    - exchange via app
    - extra charge on statement
    - failed transfer
    - fiat currency support
    - get disposable virtual card
    - get physical card
    - getting spare card
    - getting virtual card
    - lost or stolen card
    - lost or stolen phone
    - order physical card
    - passcode forgotten
    - pending card payment
    - pending cash withdrawal
    - pending top up
    - pending transfer
    - pin blocked
    - receiving money
    - refund not showing up
    - request refund
    - reverted card payment
    - supported cards and currencies
    - terminate account
    - top up by bank transfer charge
    - top up by card charge
    - top up by cash or cheque
    - top up failed
    - top up limits
    - top up reverted
    - topping up by card
    - transaction charged twice
    - transfer fee charged
    - transfer into account
    - transfer not received by recipient
    - transfer timing
    - unable to verify identity
    - verify my identity
    - verify source of funds
    - verify top up
    - virtual card not working
    - visa or mastercard
    - why verify identity
    - wrong amount of cash received
    - wrong exchange rate for cash withdrawal
  metric: macro_f1
  eval: {dataset: suite/banking77, split: test}
  unlabelled: {dataset: suite/banking77, split: pool}

judge: {plugin: answers, dataset: suite/banking77, split: pool, budget: 100}
