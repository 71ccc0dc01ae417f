package acme.boot;

import lab.Beans;
import lab.Lab;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;

final class Boot {
    private Boot() {}

    /** Starts a quiet web application on loopback. */
    static ApplicationContext start(Class<?> application, String... properties) {
        return Beans.put("spring", new SpringApplicationBuilder(application)
                .properties("server.address=" + Lab.HOST, "server.port=" + Lab.number("http.port"))
                .properties("spring.main.banner-mode=off", "logging.level.root=warn")
                .properties(properties)
                .run());
    }
}
