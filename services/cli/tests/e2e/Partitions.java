import java.nio.charset.StandardCharsets;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;

/** Prints the partition that a Java producer picks for each key. Arguments: the count, then the keys. */
public final class Partitions {
    public static void main(String[] args) {
        for (int index = 1; index < args.length; index++) {
            byte[] key = args[index].getBytes(StandardCharsets.UTF_8);
            System.out.println(BuiltInPartitioner.partitionForKey(key, Integer.parseInt(args[0])));
        }
    }
}
