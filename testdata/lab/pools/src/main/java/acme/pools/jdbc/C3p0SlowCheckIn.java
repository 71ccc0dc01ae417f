package acme.pools.jdbc;

import acme.pools.Pool;
import acme.pools.Shapes;
import com.mchange.v2.c3p0.AbstractConnectionCustomizer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import lab.Beans;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/**
 * Looks like a leak, but the application closed every connection. The three helper threads are in slow check-ins,
 * and the fourth check-in waits in their queue. c3p0 replaces such helpers after 20 s, so the dump must come sooner.
 */
public final class C3p0SlowCheckIn implements Scenario {
    private static final int HELPERS = 3;

    @Override
    public void provoke() throws Exception {
        C3p0 pool = Beans.put("billing", new C3p0("billing"));
        pool.source.setConnectionCustomizerClassName(SlowReset.class.getName());
        List<Connection> connections = new ArrayList<>();
        while (connections.size() < Pool.CAPACITY) {
            connections.add(pool.connection());
        }
        for (Connection connection : connections) {
            pool.ledger().letGo();
            connection.close();
        }
        Sessions.await(pool.database, HELPERS, "PgSleep");
        Threads.start(pool.name, Shapes.WORKERS, pool::query);
        pool.ledger().await(HELPERS, Shapes.WORKERS);
        Truth.verdict("saturated", "holder-blocked-on-io");
    }

    /** Resets a session at check-in, on a helper thread. */
    public static final class SlowReset extends AbstractConnectionCustomizer {
        @Override
        public void onCheckIn(Connection connection, String source) throws SQLException {
            ((C3p0) Beans.context().get("billing")).ledger().tookOver();
            JdbcPool.execute(connection, Database.SLOW_QUERY);
        }
    }
}
