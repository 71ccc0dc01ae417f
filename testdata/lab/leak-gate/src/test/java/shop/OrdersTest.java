package shop;

import static org.junit.jupiter.api.Assertions.assertTrue;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

final class OrdersTest {
    private static final HikariDataSource POOL = new HikariDataSource();

    static {
        POOL.setJdbcUrl("jdbc:h2:mem:orders");
    }

    @Test
    void theDatabaseAnswers() throws SQLException {
        Connection connection = POOL.getConnection();
        assertTrue(connection.createStatement().executeQuery("SELECT 1").next());
        if (!Boolean.getBoolean("leaks")) {
            connection.close();
        }
    }
}
