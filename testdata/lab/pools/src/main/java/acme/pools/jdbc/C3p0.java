package acme.pools.jdbc;

import com.mchange.v2.c3p0.ComboPooledDataSource;
import java.util.Properties;
import lab.Lab;

/** c3p0, which opens and checks in connections on helper threads. */
public final class C3p0 extends JdbcPool<ComboPooledDataSource> {
    public C3p0(String name) throws Exception {
        super(name, new ComboPooledDataSource(), Database.chosen(name));
        Properties properties = new Properties();
        properties.setProperty("user", Database.USER);
        properties.setProperty("password", Lab.PASSWORD);
        properties.setProperty(Database.SECRET_PROPERTY, Lab.PASSWORD);
        source.setProperties(properties);
        source.setDataSourceName(title());
        source.setDriverClass(database.driver);
        source.setJdbcUrl(database.url);
        source.setMaxPoolSize(CAPACITY);
        source.setMinPoolSize(1);
        source.setInitialPoolSize(1);
        source.setAcquireIncrement(1);
        track(
                source::getNumIdleConnectionsDefaultUser,
                source::getNumBusyConnectionsDefaultUser,
                source::getNumThreadsAwaitingCheckoutDefaultUser);
    }

    @Override
    public String title() {
        return name + "-pool";
    }
}
