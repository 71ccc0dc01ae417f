package acme.pools.jdbc;

import acme.pools.Counter;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import lab.Lab;

/** Asks PostgreSQL what its sessions are doing, over a connection that belongs to no pool. */
final class Sessions {
    private Sessions() {}

    /** Returns once this many of the client's sessions are in one of the wait events, such as "PgSleep". */
    static void await(Database database, int count, String... events) throws SQLException {
        String sql = "SELECT count(*) FROM pg_stat_activity"
                + " WHERE application_name = current_setting('application_name')"
                + " AND wait_event IN ('" + String.join("','", events) + "')";
        try (Connection connection = DriverManager.getConnection(database.url, Database.USER, Lab.PASSWORD);
                PreparedStatement statement = connection.prepareStatement(sql)) {
            Counter sessions = () -> {
                try (ResultSet rows = statement.executeQuery()) {
                    return rows.next() ? rows.getInt(1) : 0;
                }
            };
            Lab.await(count + " sessions wait in the database", () -> sessions.getAsInt() == count);
        }
    }
}
