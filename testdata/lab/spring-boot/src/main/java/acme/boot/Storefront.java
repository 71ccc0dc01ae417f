package acme.boot;

import lab.Lab;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.data.redis.core.Cursor;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.ScanOptions;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** A correct service. Each endpoint does for a moment what would be a fault if it lasted. */
@RestController
@EnableAutoConfiguration(exclude = DataSourceAutoConfiguration.class)
class Storefront {
    static final String[] PATHS = {"/visit", "/keys", "/retry", "/poll", "/stats"};

    private final StringRedisTemplate redis;

    Storefront(StringRedisTemplate redis) {
        this.redis = redis;
    }

    @GetMapping("/visit")
    Long visit() {
        return redis.opsForValue().increment("visits");
    }

    @GetMapping("/keys")
    long keys() {
        try (Cursor<String> keys = redis.scan(ScanOptions.NONE)) {
            return keys.stream().count();
        }
    }

    @GetMapping("/retry")
    String retry() {
        return redis.execute((RedisCallback<String>) connection -> {
            Lab.pause(15);
            return connection.ping();
        });
    }

    @GetMapping("/poll")
    Object poll() {
        byte[][] queueAndSeconds = {"jobs".getBytes(), "0.01".getBytes()};
        return redis.execute((RedisCallback<Object>) connection -> connection.execute("BLPOP", queueAndSeconds));
    }

    @GetMapping("/stats")
    synchronized String stats() {
        return redis.opsForValue().get("visits");
    }
}
