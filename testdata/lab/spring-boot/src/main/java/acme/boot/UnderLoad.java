package acme.boot;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;
import org.springframework.boot.SpringBootVersion;
import org.springframework.util.StreamUtils;

/** The {@link Storefront} under a load that now and then fills its pool. A failed request fails the run. */
public final class UnderLoad implements Scenario {
    private final AtomicLong served = new AtomicLong();

    @Override
    public void provoke() {
        String redis = SpringBootVersion.getVersion().startsWith("2.") ? "spring.redis." : "spring.data.redis.";
        Boot.start(
                Storefront.class,
                redis + "host=" + Lab.HOST,
                redis + "port=" + Lab.number("redis.port"),
                redis + "password=" + Lab.PASSWORD,
                redis + "timeout=30s",
                redis + "jedis.pool.max-active=" + Lab.number("capacity"));
        Threads.start("browser", Lab.number("browsers"), this::browse);
        Lab.await("requests are being served", () -> served.get() > 200);
        Truth.verdict("healthy", "saturated");
        Truth.moving();
    }

    private void browse() throws IOException {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        while (true) {
            String path = Storefront.PATHS[random.nextInt(Storefront.PATHS.length)];
            URI page = URI.create("http://" + Lab.HOST + ":" + Lab.number("http.port") + path);
            try (InputStream body = page.toURL().openStream()) {
                StreamUtils.drain(body);
            }
            served.incrementAndGet();
            Lab.pause(random.nextInt(120));
        }
    }
}
