package acme.clients;

import lab.Lab;

final class Urls {
    private Urls() {}

    /** With the user and the password, and ready for another parameter. */
    static String jdbc(String driver) {
        String login = "?user=app&password=" + Lab.PASSWORD;
        switch (driver) {
            case "postgresql":
                return "jdbc:postgresql://" + address("postgres") + "/postgres" + login + "&sslmode=disable&";
            case "mysql":
                return "jdbc:mysql://" + address("mariadb") + "/shop" + login + "&useSSL=false&";
            case "mariadb":
                return "jdbc:mariadb://" + address("mariadb") + "/shop" + login + "&";
            case "sqlserver":
                return "jdbc:sqlserver://" + Lab.HOST + ";portNumber=" + Lab.number("tds.port")
                        + ";encrypt=false;user=app;password=" + Lab.PASSWORD + ";";
            default:
                throw new IllegalArgumentException("no driver named " + driver);
        }
    }

    /** Connector/J and MariaDB's older drivers both answer to `jdbc:mysql`. */
    static String driverClass(String driver) {
        switch (driver) {
            case "postgresql":
                return "org.postgresql.Driver";
            case "mysql":
                return "com.mysql.jdbc.Driver";
            case "mariadb":
                return "org.mariadb.jdbc.Driver";
            default:
                return "com.microsoft.sqlserver.jdbc.SQLServerDriver";
        }
    }

    static String web(String path) {
        return "http://" + address("web") + path;
    }

    static String address(String service) {
        return Lab.HOST + ":" + Lab.number(service + ".port");
    }
}
