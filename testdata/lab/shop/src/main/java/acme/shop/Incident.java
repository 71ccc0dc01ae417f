package acme.shop;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.Map;
import java.util.Optional;
import lab.Beans;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Traffic;
import lab.Truth;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.scheduling.annotation.EnableAsync;

/** Starts the shop, and sends the requests that bring on one fault. */
public final class Incident implements Scenario {
    static final boolean MENDED = Lab.flag("mended");
    private static final int CONNECTIONS = 4;
    private static final int WORKERS = 8;
    /** Of the faults that are timed. advice.toml has the others'. */
    private static final Map<String, String> VERDICTS = Map.of(
            "requires-new", "timed-deadlock", "large-transaction", "timed-deadlock", "stream", "holders-stalled", "leak", "leak");

    @Override
    public void provoke() {
        String driver = Lab.option("driver");
        String server = driver.equals("postgresql")
                ? Lab.number("postgres.port") + "/postgres"
                : Lab.number("mariadb.port") + "/shop";
        ApplicationContext spring = Beans.put("spring", new SpringApplicationBuilder(Shop.class)
                        .properties("server.address=" + Lab.HOST, "server.port=" + Lab.number("http.port"))
                        .properties("spring.main.banner-mode=off", "logging.level.root=off")
                        .properties("spring.datasource.url=jdbc:" + driver + "://" + Lab.HOST + ":" + server)
                        .properties("spring.datasource.username=app", "spring.datasource.password=" + Lab.PASSWORD)
                        .properties("spring.datasource.hikari.maximum-pool-size=" + CONNECTIONS)
                        .properties("spring.datasource.hikari.connection-timeout=120000")
                        .properties("server.tomcat.threads.max=" + WORKERS, "server.tomcat.threads.min-spare=" + WORKERS)
                        .properties("spring.jpa.hibernate.ddl-auto=create")
                        .properties(driver.equals("mysql") ? "spring.jpa.database-platform=org.hibernate.dialect.MariaDBDialect" : "")
                        .run());
        spring.getBean(Products.class).save(new Product(1));
        if (Lab.option("fault").equals("large-transaction")) {
            spring.getBean(JdbcTemplate.class).update("insert into product (id, stock) select generate_series(2, 200000), 0");
        }
        bringOn(Lab.option("fault"));
        Optional.ofNullable(VERDICTS.get(Lab.option("fault"))).filter(verdict -> !MENDED).ifPresent(Truth::verdict);
    }

    private static void bringOn(String fault) {
        Truth.moving();
        Truth.stuckIsDebatable();
        switch (fault) {
            case "leaked-transaction", "forgotten-transaction" -> {
                Traffic.succeeds(() -> get(fault));
                Traffic.start("browser", WORKERS - 2, () -> get("reserve"));
            }
            case "call-in-transaction", "call-in-view", "stream" -> {
                Threads.start("caller", CONNECTIONS, () -> Traffic.succeeds(() -> get(fault)));
                Lab.pause(3000);
                Traffic.start("browser", 3, () -> get("view"));
            }
            default -> Traffic.start("browser", WORKERS, () -> get(fault));
        }
    }

    private static void get(String path) throws IOException {
        URI page = URI.create("http://" + Lab.HOST + ":" + Lab.number("http.port") + "/" + path);
        try (InputStream body = page.toURL().openStream()) {
            body.readAllBytes();
        }
    }

    @SpringBootApplication
    @EnableAsync
    public static class Shop {}
}
