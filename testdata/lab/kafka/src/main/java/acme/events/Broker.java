package acme.events;

import java.io.FileWriter;
import java.io.IOException;
import java.io.Writer;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Collections;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import lab.Beans;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Time;

/** One node that is both broker and controller, on loopback only. */
public final class Broker implements Scenario {
    private final AtomicInteger consumed = new AtomicInteger();
    private final Properties client = new Properties();

    @Override
    public void provoke() throws Exception {
        String broker = freeAddress();
        Properties settings = settings(broker, freeAddress());
        try (Writer file = new FileWriter("server.properties")) {
            settings.store(file, null);
        }
        String[] format = {"format", "-t", Uuid.randomUuid().toString(), "-c", "server.properties"};
        Lab.check(StorageTool.execute(format, System.err) == 0, "the storage was not formatted");
        Beans.put("broker", new KafkaRaftServer(KafkaConfig.fromProps(settings), Time.SYSTEM)).startup();

        client.put("bootstrap.servers", broker);
        client.put("group.id", "orders");
        client.put("enable.metrics.push", "false");
        if (Lab.flag("loaded")) {
            Threads.start("producer", this::produce);
            Threads.start("consumer", this::consume);
            Lab.await("records arrive", () -> consumed.get() > 1000);
        }
        Truth.verdict("healthy");
        Truth.moving();
        Truth.hasNoPool();
    }

    private static String freeAddress() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getByName(Lab.HOST))) {
            return Lab.HOST + ":" + socket.getLocalPort();
        }
    }

    private static Properties settings(String broker, String controller) {
        Properties settings = new Properties();
        settings.put("process.roles", "broker,controller");
        settings.put("node.id", "1");
        settings.put("listeners", "PLAINTEXT://" + broker + ",CONTROLLER://" + controller);
        settings.put("controller.listener.names", "CONTROLLER");
        settings.put("controller.quorum.voters", "1@" + controller);
        settings.put("offsets.topic.replication.factor", "1");
        settings.put("offsets.topic.num.partitions", "2");
        settings.put("log.cleaner.dedupe.buffer.size", "2097152");
        settings.put("log.dirs", "logs");
        return settings;
    }

    private void produce() {
        try (KafkaProducer<String, String> producer = new KafkaProducer<>(client, new StringSerializer(), new StringSerializer())) {
            for (int number = 0; !Thread.interrupted(); number++) {
                producer.send(new ProducerRecord<>("orders", "order " + number));
                Lab.pause(number % 20 == 0 ? 10 : 0);
            }
        }
    }

    private void consume() {
        try (KafkaConsumer<String, String> consumer = new KafkaConsumer<>(client, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(Collections.singleton("orders"));
            while (!Thread.interrupted()) {
                consumed.addAndGet(consumer.poll(Duration.ofMillis(200)).count());
            }
        }
    }
}
