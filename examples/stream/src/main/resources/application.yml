spring.datasource.url: jdbc:mysql://mysql.shop.example:3306/shop
spring.cloud.stream.rocketmq.binder.name-server: namesrv.shop.example:9876

---
spring.config.activate.on-profile: orders
spring.cloud.stream:
  output-bindings: orders-out-0
  bindings.orders-out-0.destination: order-created
  rocketmq.bindings.orders-out-0.producer:
    group: pg-order
    producer-type: Trans
    transaction-listener: orderListener

---
spring.config.activate.on-profile: shipping
spring.cloud.stream.bindings.ship-in-0:
  destination: order-created
  group: cg-ship
