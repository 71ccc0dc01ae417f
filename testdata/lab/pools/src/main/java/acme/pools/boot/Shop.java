package acme.pools.boot;

import org.springframework.boot.autoconfigure.SpringBootApplication;

/** The application. Spring Boot supplies its data source and its transaction manager. */
@SpringBootApplication
public class Shop {}
