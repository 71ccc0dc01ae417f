package acme.pools.jdbc;

import acme.pools.BlockingPool;
import acme.pools.Counter;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import javax.sql.DataSource;
import lab.Beans;

/** What every JDBC pool has in common. */
abstract class JdbcPool<S extends DataSource> extends BlockingPool<Connection> {
    final Database database;
    final S source;

    JdbcPool(String name, S source, Database database) {
        super(name);
        this.database = database;
        this.source = Beans.put(name + "-source", source);
    }

    final void track(Counter idle, Counter borrowed, Counter waiting) {
        track(database.endpoint, CAPACITY, idle, borrowed).waitersCountedBy(waiting);
    }

    @Override
    protected final Connection borrow() throws SQLException {
        Connection connection = source.getConnection();
        execute(connection, Database.QUERY);
        return connection;
    }

    @Override
    protected final void giveBack(Connection connection) throws SQLException {
        connection.close();
    }

    /** PostgreSQL only. */
    @Override
    public final void callSilentPeer() throws SQLException {
        try (Connection connection = connection()) {
            execute(connection, Database.SLOW_QUERY);
        }
    }

    /** Like {@link #borrow}, but in the ledger, for a scenario that needs the connection itself. */
    final Connection connection() throws SQLException {
        ledger().asking();
        Connection connection = borrow();
        ledger().got();
        return connection;
    }

    static void execute(Connection connection, String sql) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.execute();
        }
    }
}
