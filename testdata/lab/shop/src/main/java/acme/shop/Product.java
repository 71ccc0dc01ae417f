package acme.shop;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
public class Product {
    @Id
    long id;

    int stock;

    protected Product() {}

    Product(long id) {
        this.id = id;
    }
}
