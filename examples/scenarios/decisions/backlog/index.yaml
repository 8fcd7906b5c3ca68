about: The column that the check reads has an index.
schema: |
  CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, tx VARCHAR(64), KEY (tx));
  CREATE TABLE shipments (order_id VARCHAR(32) PRIMARY KEY);
preload:
  - {table: orders, rows: 1000000, columns: {id: "old-{n}", tx: "tx-{n}"}}
services:
  orders:
    producer:
      group: pg-order
      topic: order-created
  shipping:
    consumer: {group: cg-ship, topic: order-created}
workload: {service: orders, requests: 3000, every: 1ms}
app: app.star
timing: {scan_phase: 15s}
faults: {random: none}
