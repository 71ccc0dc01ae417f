package acme.pools.jdbc;

import acme.pools.Counter;
import acme.pools.Peek;
import io.agroal.api.AgroalDataSource;
import io.agroal.api.AgroalDataSourceListener;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import io.agroal.api.security.NamePrincipal;
import io.agroal.api.security.SimplePassword;
import io.agroal.api.transaction.TransactionIntegration;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;
import lab.Lab;

/** Agroal with its defaults: no limit on a wait, no leak detection and no metrics. A pool cannot have a name. */
public class Agroal extends JdbcPool<AgroalDataSource> {
    @SuppressWarnings("this-escape")
    public Agroal(String name) throws SQLException {
        this(name, TransactionIntegration.none());
    }

    Agroal(String name, TransactionIntegration transactions) throws SQLException {
        this(name, Database.chosen(name), transactions, new Loans());
    }

    private Agroal(String name, Database database, TransactionIntegration transactions, Loans loans)
            throws SQLException {
        super(name, AgroalDataSource.from(settings(database, transactions), loans), database);
        Counter all = Peek.counter(source, "connectionPool.allConnections");
        Counter waiting = Peek.counter(source, "connectionPool.awaitingCount()");
        track(() -> all.read() - loans.count.get(), loans.count::get, waiting);
    }

    private static AgroalDataSourceConfigurationSupplier settings(Database database, TransactionIntegration transactions) {
        return new AgroalDataSourceConfigurationSupplier().connectionPoolConfiguration(pool -> pool
                .maxSize(CAPACITY)
                .transactionIntegration(transactions)
                .connectionFactoryConfiguration(factory -> factory
                        .connectionProviderClassName(database.driver)
                        .jdbcUrl(database.url)
                        .principal(new NamePrincipal(Database.USER))
                        .credential(new SimplePassword(Lab.PASSWORD))
                        .jdbcProperty(Database.SECRET_PROPERTY, Lab.PASSWORD)));
    }

    /** Without metrics, new versions do not count their loans, but still announce them. */
    private static final class Loans implements AgroalDataSourceListener {
        final AtomicInteger count = new AtomicInteger();

        @Override
        public void onConnectionAcquire(Connection connection) {
            count.incrementAndGet();
        }

        @Override
        public void onConnectionReturn(Connection connection) {
            count.decrementAndGet();
        }
    }
}
