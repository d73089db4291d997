name: offline
use: [stacks/offline]
task:
  description: Messages to a shop.
  labels:
    - {name: billing, text: invoice payment refund}
    - {name: delivery, text: parcel courier address}
  eval: {file: messages.csv}
seeds:
  texts:
    billing: [I was charged twice, Please send the invoice again, My refund has not come, The payment failed on my card, Why is the price higher]
    delivery: [My parcel is late, The courier left it outside, Can I change the address, Tracking shows no movement, The box arrived damaged]
chain: {count: 3, steps: 12, refresh: 4}
