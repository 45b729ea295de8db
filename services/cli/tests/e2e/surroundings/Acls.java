import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.acl.*;
import org.apache.kafka.common.resource.*;

/** Replaces all access rules. Arguments: the brokers, the user, then each rule as TYPE,NAME,PATTERN,OPERATION. */
public final class Acls {
    public static void main(String[] args) throws Exception {
        List<AclBinding> rules = new ArrayList<>();
        for (int index = 2; index < args.length; index++) {
            String[] rule = args[index].split(",");
            var operation = AclOperation.fromString(rule[3].replaceAll("(?<=.)[A-Z]", "_$0"));
            rules.add(new AclBinding(
                new ResourcePattern(ResourceType.fromString(rule[0]), rule[1], PatternType.fromString(rule[2].toUpperCase())),
                new AccessControlEntry("User:" + args[1], "*", operation, AclPermissionType.ALLOW)));
        }
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", args[0]))) {
            admin.deleteAcls(List.of(AclBindingFilter.ANY)).all().get();
            admin.createAcls(rules).all().get();
            // The broker learns of them a moment after the controller.
            while (!admin.describeAcls(AclBindingFilter.ANY).values().get().containsAll(rules)) {
                Thread.sleep(50);
            }
        }
    }
}
