package acme.pools.jdbc;

import acme.pools.Pool;
import lab.Lab;

/** A database, with the password wherever one can go. */
public final class Database {
    public static final String USER = "app";
    public static final String QUERY = "SELECT '" + Lab.PASSWORD + "'";

    /** Keeps its thread in a socket read. PostgreSQL only. */
    static final String SLOW_QUERY = QUERY + ", pg_sleep(3600)";

    /** A driver property whose value is the password. */
    static final String SECRET_PROPERTY = "sslpassword";

    public final String driver;
    public final String url;

    /** Null for H2, which runs inside this JVM. */
    public final String endpoint;

    private Database(String driver, String url, String endpoint) {
        this.driver = driver;
        this.url = url;
        this.endpoint = endpoint;
    }

    /** The one that the option "database" names. */
    static Database chosen(String client) {
        return Lab.option("database").equals("postgres") ? postgres(client) : h2();
    }

    public static Database postgres(String client) {
        String endpoint = Pool.endpoint("postgres");
        String url = "jdbc:postgresql://" + endpoint + "/postgres"
                + "?sslmode=disable&ApplicationName=" + client + "&password=" + Lab.PASSWORD;
        return new Database("org.postgresql.Driver", url, endpoint);
    }

    /** PostgreSQL's driver refuses user-info in a URL; H2 takes it as part of the database's name. */
    private static Database h2() {
        String url = "jdbc:h2:mem:" + USER + ":" + Lab.PASSWORD + "@shop;PASSWORD=" + Lab.PASSWORD;
        return new Database("org.h2.Driver", url, null);
    }
}
