package acme.web;

import lab.Lab;
import lab.Scenario;
import lab.Truth;
import org.springframework.data.redis.core.Cursor;
import org.springframework.data.redis.core.ScanOptions;

/** One endpoint takes a connection for a SCAN and never closes it. Later, requests to another wait for ever. */
public final class ScanLeak implements Scenario {
    private final Redis redis = new Redis();
    private final WebServer server = new WebServer();

    @Override
    public void provoke() throws Exception {
        server.route("/sessions", request -> listSessions());
        server.route("/profile", request -> redis.ping());
        server.start();
        redis.template.opsForValue().set("session:1", "open");
        server.fetch("/profile");
        server.fetch("/sessions");
        // The first leak has loaded every class on its path, so the garbage from here on is the incident's own.
        Lab.collectGarbage();
        for (int leak = 1; leak < Redis.CAPACITY; leak++) {
            server.fetch("/sessions");
        }
        server.call("/profile", WebServer.THREADS + 5);
        redis.ledger.await(0, WebServer.THREADS);
        Truth.verdict("leak");
        Truth.mentions("SCAN");
        Truth.allWaitersStuck();
    }

    private void listSessions() {
        Cursor<byte[]> keys = redis.open().scan(ScanOptions.scanOptions().match("session:*").build());
        while (keys.hasNext()) {
            keys.next();
        }
        redis.ledger.letGo();
    }
}
