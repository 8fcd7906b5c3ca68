package io.github.rmqsim.seams;

import io.github.rmqsim.runtime.Action;
import io.github.rmqsim.runtime.Current;
import io.github.rmqsim.runtime.Fields;
import io.github.rmqsim.runtime.Frames;
import io.github.rmqsim.runtime.Reflection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.rocketmq.client.ClientConfig;
import org.apache.rocketmq.client.exception.MQClientException;
import org.apache.rocketmq.common.MQVersion;
import org.apache.rocketmq.common.message.MessageAccessor;
import org.apache.rocketmq.common.message.MessageClientExt;
import org.apache.rocketmq.common.message.MessageConst;
import org.apache.rocketmq.common.message.MessageExt;

/** The producers and consumers that one life of a process has started. */
final class RocketMqClients {
  private static final InetSocketAddress HOST =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 10911);

  /** The compiler would inline the constant of the version that it saw. */
  private static final String VERSION =
      MQVersion.getVersionDesc(
          (Integer) Reflection.get(Reflection.field(MQVersion.class, "CURRENT_VERSION"), null));

  /** The numbers by which the simulator knows them. */
  final IdentityHashMap<ClientConfig, Integer> started = new IdentityHashMap<>();

  /** The producers of Spring Cloud Stream's binder. */
  final Set<Object> ofBinder = new HashSet<>();

  private final List<Object> instanceNames = new ArrayList<>();
  private final Set<List<String>> members = new HashSet<>();

  private RocketMqClients() {}

  static RocketMqClients current() {
    return Current.local(RocketMqClients.class, RocketMqClients::new);
  }

  /** It may be that no bean has the client, and that only the client has its listener. */
  static void start(ClientConfig client, Action start) {
    if (Current.isBuilding()) {
      Current.keep(client, true);
    }
    Current.postpone(start);
  }

  /**
   * Numbers the client's instance name, which may be random. With none, each has a client of its
   * own.
   */
  String admit(ClientConfig client, String role, String group) throws MQClientException {
    if (started.containsKey(client)) {
      throw new MQClientException(
          "The " + role + " service state not OK, maybe started once", null);
    }
    checkIsOneNamespace(client, group);
    boolean named = !client.getInstanceName().equals("DEFAULT");
    if (!named && members.add(List.of(role, group, ""))) {
      return "";
    }
    Object name = named ? client.getInstanceName() + "@" + client.getUnitName() : new Object();
    if (!instanceNames.contains(name)) {
      instanceNames.add(name);
    }
    String instance = Integer.toString(instanceNames.indexOf(name) + 1);
    if (!members.add(List.of(role, group, instance))) {
      throw new MQClientException(
          "The "
              + role
              + " group["
              + group
              + "] has been created before, specify another name please.",
          null);
    }
    return instance;
  }

  /**
   * A namespace prefixes every name, which changes nothing as long as all clients have the same.
   */
  private static void checkIsOneNamespace(ClientConfig client, String group) {
    String namespace =
        Stream.of("namespace", "namespaceV2")
            .map(field -> Objects.toString(Reflection.read(client, field), ""))
            .collect(Collectors.joining());
    List<String> first = Current.shared(ClientConfig.class, () -> List.of(group, namespace));
    if (!first.get(1).equals(namespace)) {
      throw Current.refuse(
          "%s is in the namespace \"%s\" and %s in \"%s\", and only one is modelled: if they are to meet, give both the same"
              .formatted(first.get(0), first.get(1), group, namespace));
    }
  }

  /** The settings that producers and consumers share, under their names in a scenario. */
  static Map<String, Object> settingsOf(ClientConfig client) {
    Map<String, Object> settings = new LinkedHashMap<>();
    settings.put("heartbeatBrokerInterval", client.getHeartbeatBrokerInterval());
    settings.put("pollNameServerInterval", client.getPollNameServerInterval());
    settings.put("persistConsumerOffsetInterval", client.getPersistConsumerOffsetInterval());
    return settings;
  }

  /** The fields with which the start of any client begins. */
  static Frames describe(
      int number, String group, String instance, String topic, Map<String, Object> settings) {
    return new Frames()
        .number(number)
        .text(group)
        .text(instance)
        .text(topic)
        .pairs(settings)
        .text(VERSION);
  }

  /** Reads a message that a listener is handed. */
  static MessageExt message(Fields f) {
    MessageClientExt message = new MessageClientExt();
    message.setTopic(f.text());
    message.setBody(f.bytes());
    for (int n = f.index(); n > 0; n -= 2) {
      MessageAccessor.putProperty(message, f.text(), f.text());
    }
    message.setOffsetMsgId(f.text());
    message.setBrokerName(f.text());
    message.setQueueId(f.index());
    message.setQueueOffset(f.number());
    message.setCommitLogOffset(f.number());
    message.setReconsumeTimes(f.index());
    message.setBornTimestamp(f.number());
    message.setStoreTimestamp(f.number());
    message.setBornHost(HOST);
    message.setStoreHost(HOST);
    if (message.getProperty(MessageConst.PROPERTY_TRANSACTION_PREPARED) != null) {
      message.setTransactionId(message.getMsgId());
    }
    return message;
  }

  static Error refuseShutdown() {
    return Current.refuse(
        "shutting a client down while its process lives is not modelled: keep one for the life of the process");
  }
}
