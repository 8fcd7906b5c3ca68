about: A group that starts late gets a batch whole. Its listener accepts the first message, and the second is sent back.
broker:
  transactionCheckInterval: 4000
  messageDelayLevel: 1s 2s 2s 3s 4s
schema: shop.sql
app: delivery.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, transactional: false}
  shipping:
    starts_at: 5s
    consumers:
      - {group: cg-ship, topic: order-created, consume: consume_first, consumeMessageBatchMaxSize: 4, pollNameServerInterval: 1000, heartbeatBrokerInterval: 1000}
workload: {service: orders, requests: 1, start: 2s, run: send_pair}
timing: {scan_phase: 1500ms}
faults:
  random: none
