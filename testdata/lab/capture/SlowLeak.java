import com.zaxxer.hikari.HikariDataSource;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;

/** For each line of input it borrows two more connections of fifty, and keeps them. Nobody ever waits. */
public final class SlowLeak {
    private static final HikariDataSource POOL = new HikariDataSource();
    private static final List<Connection> OPEN_REPORTS = new ArrayList<>();

    private SlowLeak() {}

    public static void main(String[] arguments) throws Exception {
        POOL.setJdbcUrl("jdbc:h2:mem:reports");
        POOL.setMaximumPoolSize(50);
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        while (input.readLine() != null) {
            OPEN_REPORTS.add(POOL.getConnection());
            OPEN_REPORTS.add(POOL.getConnection());
            System.out.println("kept " + OPEN_REPORTS.size());
        }
    }
}
