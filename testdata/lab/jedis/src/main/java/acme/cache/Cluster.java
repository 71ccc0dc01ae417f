package acme.cache;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import lab.Lab;

/** The masters of the Redis cluster, and which of them serves a key. */
final class Cluster {
    private static final int SLOTS = 16384;

    private final List<Node> masters = new ArrayList<>();

    Cluster(IntFunction<Node> nodeOnPort) {
        for (String port : Lab.option("cluster.ports").split(",")) {
            masters.add(nodeOnPort.apply(Integer.parseInt(port)));
        }
    }

    List<Node> masters() {
        return masters;
    }

    Node masterOf(String key) {
        return masters.get(((slot(key) + 1) * masters.size() - 1) / SLOTS);
    }

    /** Some key that lives on the master with this index. */
    String keyOn(int index) {
        for (int id = 0; ; id++) {
            if (masterOf("player:" + id) == masters.get(index)) {
                return "player:" + id;
            }
        }
    }

    /** Redis's CRC-16. Jedis has one too, but in a package that differs between versions. */
    private static int slot(String key) {
        int crc = 0;
        for (char letter : key.toCharArray()) {
            crc ^= letter << 8;
            for (int bit = 0; bit < 8; bit++) {
                crc = (crc & 0x8000) == 0 ? crc << 1 : crc << 1 ^ 0x1021;
            }
        }
        return crc & (SLOTS - 1);
    }
}
