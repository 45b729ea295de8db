import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Prints each order event once. Arguments: the brokers and the topic. */
public final class OrderFeed {
    public static void main(String[] args) {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers", args[0],
                "group.id", "order-feed",
                "auto.offset.reset", "earliest",
                "enable.auto.commit", false);
        // A real consumer stores these ids in the same transaction as its own work.
        Set<String> seen = new HashSet<>();
        var text = new StringDeserializer();
        try (var consumer = new KafkaConsumer<>(settings, text, text)) {
            consumer.subscribe(List.of(args[1]));
            while (true) {
                for (var event : consumer.poll(Duration.ofSeconds(1))) {
                    String type = header(event, "ce_type");
                    if (type.startsWith("seckill.order.") && seen.add(header(event, "ce_id"))) {
                        System.out.println(type + " " + event.value());
                    }
                }
                consumer.commitAsync();
            }
        }
    }

    private static String header(ConsumerRecord<String, String> event, String name) {
        Header header = event.headers().lastHeader(name);
        return header == null ? "" : new String(header.value(), StandardCharsets.UTF_8);
    }
}
