package acme.orders;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.CountDownLatch;
import javax.naming.InitialContext;
import javax.naming.NamingException;
import javax.sql.DataSource;

/** Requests that use the server's data source well or badly. */
public final class Orders {
    private static final CountDownLatch POOL_IS_DRY = new CountDownLatch(Integer.getInteger("lab.capacity"));

    private Orders() {}

    /** Does one action, and answers with the books. */
    public static String serve(String action) throws Exception {
        switch (action) {
            case "list":
                listOrders();
                break;
            case "export":
                exportOrders();
                break;
            case "place":
                placeOrder();
                break;
            case "cancel":
                cancelOrder();
                break;
            case "report":
                buildReport();
                break;
            case "books":
                break;
            default:
                throw new IllegalArgumentException(action);
        }
        return Books.asJson();
    }

    private static void listOrders() throws NamingException, SQLException {
        try (Connection connection = borrow()) {
            execute(connection, "select pg_sleep(0.01)");
        }
        Books.returned();
    }

    /** Never closes its connection. */
    private static void exportOrders() throws NamingException, SQLException {
        execute(borrow(), "select 'export'");
        Books.letGo();
    }

    /** Asks for a second connection, once every connection has such a holder. */
    private static void placeOrder() throws InterruptedException, NamingException, SQLException {
        try (Connection connection = borrow()) {
            execute(connection, "select 'order'");
            POOL_IS_DRY.countDown();
            POOL_IS_DRY.await();
            recordAudit();
        }
        Books.returned();
    }

    /** The same as with REQUIRES_NEW: the first connection is closed, and only a suspended transaction has it. */
    private static void cancelOrder() throws Exception {
        // By reflection, since the package is javax.transaction in one server and jakarta.transaction in the other.
        Object manager = InitialContext.doLookup("java:jboss/TransactionManager");
        manager.getClass().getMethod("begin").invoke(manager);
        try (Connection connection = borrow()) {
            execute(connection, "select 'order'");
        }
        POOL_IS_DRY.countDown();
        POOL_IS_DRY.await();
        Object outer = manager.getClass().getMethod("suspend").invoke(manager);
        recordAudit();
        outer.getClass().getMethod("commit").invoke(outer);
        Books.returned();
    }

    private static void recordAudit() throws NamingException, SQLException {
        try (Connection connection = borrow()) {
            execute(connection, "select 'audit'");
        }
        Books.returned();
    }

    /** Gets no answer for an hour. */
    private static void buildReport() throws NamingException, SQLException {
        try (Connection connection = borrow()) {
            execute(connection, "select pg_sleep(3600)");
        }
        Books.returned();
    }

    private static Connection borrow() throws NamingException, SQLException {
        DataSource source = InitialContext.doLookup("java:jboss/datasources/OrdersDS");
        Books.asking();
        Connection connection = source.getConnection();
        Books.got();
        return connection;
    }

    private static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }
}
