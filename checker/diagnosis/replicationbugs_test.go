package diagnosis_test

import (
	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/internal/shop"
)

const (
	allAck   = "broker.allAckInSyncStateSet=true"
	oneSlave = "cluster.slaves=1"
	// cutSlave keeps all that follows from the slave, which stays in the sync-state set meanwhile.
	cutSlave = "{do: partition, target: broker-a/1, peer: broker-a/2, at: 1s, for: 8s}"
)

var syncMaster = []string{oneSlave, "rocketmq=4.9", "broker.transactionOpBatchInterval=", "broker.brokerRole=SYNC_MASTER"}

func controlled(set ...string) []string {
	return append([]string{oneSlave, "cluster.failover=controller"}, set...)
}

var replicationBugs = []planted{
	{checker.LostMessage, "lost-in-failover", "this plan has no lost-message", "allAckInSyncStateSet", shop.Shop{
		Set: controlled(), Faults: cutSlave + ", {do: power-loss, target: broker, at: local-commit, restart: 1m}",
	}},
	{checker.NotLinearizable, "lost-in-failover", "had not copied it", "allAckInSyncStateSet", shop.Shop{
		Set: controlled(), Faults: "{do: kill, target: broker, at: consume-answer}",
	}},
	{checker.LostMessage, "deposed-master", "has no lease", "allAckInSyncStateSet", shop.Shop{
		Set: controlled("workload.start=20s"), Faults: "{do: partition, target: broker, peer: controller, at: 1s, for: 21s}, {do: stall, by: 10s, at: local-begin}",
	}},
	{checker.LostMessage, "unclean-election", "elected broker-a/2 all the same", "enableElectUncleanMaster", shop.Shop{
		Set:    controlled(allAck, "cluster.controller.enableElectUncleanMaster=true"),
		Faults: "{do: kill, target: broker-a/2, at: 1s, restart: 10s}, {do: kill, target: broker-a/1, at: local-commit, restart: 1m}",
	}},
	{checker.LostMessage, "unclean-election", "elected broker-a/3 all the same", "enableElectUncleanMaster", shop.Shop{
		Set: controlled(allAck, "cluster.slaves=2", "cluster.controller.enableElectUncleanMaster=true"),
		Faults: "{do: kill, target: broker-a/3, at: 100ms, restart: 5s}, {do: power-loss, target: broker-a/2, at: local-commit, restart: 1m}, " +
			"{do: power-loss, target: broker-a/1, at: local-commit, restart: 1m}",
	}},
	{checker.LostEffect, "retry-not-replicated", "without waiting for a slave", "", shop.Shop{
		Set: controlled(allAck), Faults: "{do: sql-error, target: shipping}, {do: kill, target: broker, at: delayed, after: 2ms}",
	}},
	{checker.LostMessage, "offset-ahead", "took offset 0 again", "allAckInSyncStateSet", shop.Shop{
		Set:    controlled("workload.requests=8", "workload.every=1s", "services.orders.producer.pollNameServerInterval=100"),
		Faults: "{do: partition, target: broker-a/1, peer: broker-a/2, at: 1s, for: 15s}, {do: kill, target: broker, at: consume-answer, nth: 4}",
	}},
	{checker.LostMessage, "only-on-slave", "broker-a/2 has a copy", "flushDiskType", shop.Shop{
		Set: syncMaster, Faults: "{do: power-loss, target: broker, at: local-commit}",
	}},
	{checker.LostMessage, "only-on-slave", "when they are not. After a lost disk, copy the slave's store to the master before it starts.", "", shop.Shop{
		Set: syncMaster, Faults: "{do: lose-disk, at: local-commit}",
	}},
	{checker.LostMessage, "only-on-slave", "when they are not. After a lost disk", "enableControllerMode", shop.Shop{
		Set: []string{oneSlave, "broker.brokerRole=SYNC_MASTER", "broker.inSyncReplicas=2"}, Faults: "{do: lose-disk, at: local-commit}",
	}},
	{checker.LostMessage, "disk-lost", "The other copies were lost too", "", shop.Shop{
		Set: syncMaster, Faults: "{do: lose-disk, target: broker-a/2, at: local-commit}, {do: lose-disk, target: broker-a/1, at: local-commit}",
	}},
	{checker.LostMessage, "disk-lost", "has lost power since", "", shop.Shop{
		Set: syncMaster, Faults: "{do: power-loss, target: broker-a/2, at: local-commit, restart: 5s}, {do: lose-disk, target: broker-a/1, at: local-commit}",
	}},
	{checker.LostMessage, "disk-lost", "Run it as a SYNC_MASTER", "brokerRole", shop.Shop{
		Set: []string{"rocketmq=4.9", "broker.transactionOpBatchInterval="}, Faults: "{do: lose-disk, at: local-commit}",
	}},
	{checker.LostMessage, "disk-lost", "Put the group under a controller", "enableControllerMode", shop.Shop{
		Set: []string{oneSlave}, Faults: cutSlave + ", {do: lose-disk, at: local-commit}",
	}},
	{checker.LostMessage, "disk-lost", "Have the master wait for its slaves", "allAckInSyncStateSet", shop.Shop{
		Set: controlled("settle=10m"), Faults: "{do: kill, target: broker-a/2, at: 1s, restart: 10s}, {do: lose-disk, target: broker-a/1, at: local-commit}",
	}},
	{checker.LostMessage, "disk-lost", "broker lost its disk", "enableControllerMode", shop.Shop{Faults: "{do: lose-disk, at: local-commit}"}},
	{checker.LostMessage, "power-loss", "lost power", "flushDiskType", shop.Shop{ // it is back before the controller has missed it
		Set: controlled(allAck), Faults: "{do: power-loss, target: broker, at: local-commit}",
	}},
	{checker.LostMessage, "too-few-in-sync", "Fewer than 2", "minInSyncReplicas", shop.Shop{
		Set: controlled(allAck, "broker.minInSyncReplicas=2"), Faults: "{do: kill, target: broker/slaves, at: local-begin, restart: 10m}",
	}},
	{checker.Unsettled, "no-master", "came back empty", "enableElectUncleanMaster", shop.Shop{
		Set: controlled("settle=10m"), Faults: "{do: kill, target: broker-a/2, at: 1s, restart: 10s}, {do: lose-disk, target: broker-a/1, at: 5s}",
	}},
	{checker.LostMessage, "send-status-ignored", "SLAVE_NOT_AVAILABLE", "INSERT INTO orders", shop.Shop{
		Set: syncMaster, Faults: "{do: kill, target: broker/slaves, at: 1s, restart: 10s}",
		Code: shop.With(shop.Code{"request(key)": `mq.send_in_transaction("orders", key) | ` + shop.InsertOrder, "execute(msg)": "return COMMIT"}),
	}},
	{checker.LostMessage, "send-status-ignored", "FLUSH_DISK_TIMEOUT", "mq.send", shop.Shop{
		Set:    []string{shop.Plain, "broker.flushDiskType=SYNC_FLUSH", "broker.syncFlushTimeout=1000"},
		Faults: "{do: slow-disk, at: sent, by: 30s, for: 30s}, {do: power-loss, target: broker, at: send-acked}",
		Code:   shop.With(shop.Code{"request(key)": `place(key) | mq.send("orders", key)`}),
	}},
	{checker.DuplicateEffect, "no-dedupe", "retried on another group", "", shop.Shop{
		Set: []string{"cluster.groups=2", manyChecks}, Faults: "{do: lose-send-reply}", Code: noDedupe(shop.Code{}),
	}},
	{checker.DuplicateEffect, "no-dedupe", "broker-a/2 was master without the op", "", shop.Shop{
		Set: controlled(allAck, manyChecks), Faults: "{do: kill, target: broker, at: consume-answer}", Code: noDedupe(shop.Code{}),
	}},
}
