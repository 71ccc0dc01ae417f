package acme.pools.jdbc;

import acme.pools.Pool;
import acme.pools.Shapes;
import java.sql.Connection;
import lab.Scenario;
import lab.Threads;

/**
 * Three pools with removeAbandoned. It will end a leak and a nested borrow when their hour is up, but it passes over
 * the overdue loans of the third, whose statements are still running.
 */
public final class DruidReclaiming implements Scenario {
    private static final int OVERDUE_MILLIS = 5000;

    @Override
    public void provoke() throws Exception {
        Druid leaked = new Druid("exports", Pool.HOUR_MILLIS);
        leaked.ledger().finding(Shapes.leak(leaked, leaked));
        Druid nested = new Druid("invoices", Pool.HOUR_MILLIS);
        nested.ledger().finding(Shapes.nested(nested, nested));

        Druid busy = new Druid("statistics", OVERDUE_MILLIS);
        Threads.start(busy.name, Pool.CAPACITY, () -> {
            try (Connection connection = busy.connection()) {
                JdbcPool.execute(connection, Database.SLOW_QUERY);
            }
        });
        Sessions.await(busy.database, Pool.CAPACITY, "PgSleep");
        Threads.start(busy.name + "-late", 2, busy::query);
        busy.ledger().finding("holder-blocked-on-io").await(Pool.CAPACITY, 2);
    }
}
